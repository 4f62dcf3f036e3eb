"""Three functions that do little but call themselves."""


def stairs(n):
    return 1 if n < 2 else stairs(n - 1) + stairs(n - 2)


def takeuchi(x, y, z):
    if y >= x:
        return z
    return takeuchi(takeuchi(x - 1, y, z), takeuchi(y - 1, z, x), takeuchi(z - 1, x, y))


def partitions(n, largest):
    if n == 0:
        return 1
    if n < 0 or largest == 0:
        return 0
    return partitions(n - largest, largest) + partitions(n, largest - 1)


def main():
    print(stairs(33), takeuchi(27, 18, 9), partitions(52, 52))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

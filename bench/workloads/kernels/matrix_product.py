"""Products of matrices that are lists of lists."""


def multiply(left, right):
    size = len(left)
    product = [[0.0] * size for _ in range(size)]
    for i in range(size):
        for j in range(size):
            total = 0.0
            for k in range(size):
                total += left[i][k] * right[k][j]
            product[i][j] = total
    return product


def main():
    size = 120
    step = [[((i * 7 + j * 13) % 17) / (8.0 * size) for j in range(size)] for i in range(size)]
    power = step
    for _ in range(22):
        power = multiply(power, step)
    print(f"{sum(power[i][i] for i in range(size)):.6f}")


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

"""How long points take to leave a Julia set."""


def escape_time(x, y, limit):
    turns = 0
    while turns < limit and x * x + y * y < 4.0:
        x, y = x * x - y * y - 0.8, 2.0 * x * y + 0.156
        turns += 1
    return turns


def main():
    size, total = 560, 0
    for row in range(size):
        for column in range(size):
            total += escape_time(3.0 * column / size - 1.5, 2.0 * row / size - 1.0, 200)
    print(total)


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

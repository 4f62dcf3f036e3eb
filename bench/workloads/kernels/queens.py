"""Counts the ways to place queens, by backtracking over lists of flags."""


def place(row, size, columns, rising, falling):
    if row == size:
        return 1
    ways = 0
    for column in range(size):
        if columns[column] or rising[row + column] or falling[row - column + size]:
            continue
        columns[column] = rising[row + column] = falling[row - column + size] = True
        ways += place(row + 1, size, columns, rising, falling)
        columns[column] = rising[row + column] = falling[row - column + size] = False
    return ways


def main():
    for size in (10, 11, 11, 11, 12):
        print(size, place(0, size, [False] * size, [False] * 2 * size, [False] * 2 * size))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

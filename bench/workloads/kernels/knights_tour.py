"""Counts open tours of a knight on a small board."""

JUMPS = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]


class Board:
    def __init__(self, size):
        self.size = size
        self.visited = [[False] * size for _ in range(size)]

    def is_open(self, x, y):
        return 0 <= x < self.size and 0 <= y < self.size and not self.visited[y][x]

    def tours(self, x, y, left):
        if left == 0:
            return 1
        self.visited[y][x] = True
        found = 0
        for dx, dy in JUMPS:
            if self.is_open(x + dx, y + dy):
                found += self.tours(x + dx, y + dy, left - 1)
        self.visited[y][x] = False
        return found


def main():
    print(Board(5).tours(0, 0, 24))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

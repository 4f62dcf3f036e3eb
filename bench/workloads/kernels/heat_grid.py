"""Heat spreading through a grid that a class wraps around a flat list."""


class Grid:
    def __init__(self, width, height):
        self.width = width
        self.height = height
        self.cells = [0.0] * (width * height)

    def __getitem__(self, place):
        x, y = place
        return self.cells[y * self.width + x]

    def __setitem__(self, place, value):
        x, y = place
        self.cells[y * self.width + x] = value


def relax(grid):
    for y in range(1, grid.height - 1):
        for x in range(1, grid.width - 1):
            around = grid[x - 1, y] + grid[x + 1, y] + grid[x, y - 1] + grid[x, y + 1]
            grid[x, y] = 0.3 * around - 0.2 * grid[x, y]


def main():
    grid = Grid(80, 80)
    for x in range(grid.width):
        grid[x, 0] = 100.0
    for _ in range(380):
        relax(grid)
    print(f"{sum(grid.cells):.4f}")


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

"""Bodies that attract each other, as objects with float attributes."""


class Body:
    def __init__(self, index):
        self.mass = 1.0 + index % 3
        self.x, self.y, self.z = float(index * 3 % 7), float(index * 5 % 11), float(index)
        self.vx, self.vy, self.vz = 0.1 * (index % 2), -0.05 * (index % 3), 0.0

    def pull(self, other, dt):
        dx, dy, dz = self.x - other.x, self.y - other.y, self.z - other.z
        softened = dx * dx + dy * dy + dz * dz + 0.5
        strength = dt / (softened * softened)
        self.push(-dx, -dy, -dz, other.mass * strength)
        other.push(dx, dy, dz, self.mass * strength)

    def push(self, dx, dy, dz, amount):
        self.vx += dx * amount
        self.vy += dy * amount
        self.vz += dz * amount

    def drift(self, dt):
        self.x += self.vx * dt
        self.y += self.vy * dt
        self.z += self.vz * dt


def main():
    bodies = [Body(index) for index in range(8)]
    for _ in range(130_000):
        for index, body in enumerate(bodies):
            for other in bodies[index + 1 :]:
                body.pull(other, 0.001)
        for body in bodies:
            body.drift(0.001)
    print(" ".join(f"{body.x:.4f}" for body in bodies))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

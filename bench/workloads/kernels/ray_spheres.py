"""Rays against spheres, with a small vector class and its operators."""

import math


class Vector:
    def __init__(self, x, y, z):
        self.x = x
        self.y = y
        self.z = z

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor):
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    def unit(self):
        return self * (1.0 / math.sqrt(self.dot(self)))


class Sphere:
    def __init__(self, centre, radius):
        self.centre = centre
        self.radius = radius

    def distance_along(self, origin, direction):
        offset = self.centre - origin
        middle = offset.dot(direction)
        inside = self.radius * self.radius - offset.dot(offset) + middle * middle
        return middle - math.sqrt(inside) if inside > 0.0 else None


def brightness(spheres, origin, direction, light, bounces):
    nearest, hit = 1e9, None
    for sphere in spheres:
        distance = sphere.distance_along(origin, direction)
        if distance is not None and 1e-6 < distance < nearest:
            nearest, hit = distance, sphere
    if hit is None:
        return 0.1
    point = origin + direction * nearest
    normal = (point - hit.centre).unit()
    shade = max(0.0, normal.dot(light))
    if bounces:
        mirrored = direction - normal * (2.0 * direction.dot(normal))
        shade += 0.5 * brightness(spheres, point, mirrored, light, bounces - 1)
    return shade


def main():
    spheres = [Sphere(Vector(i % 3 * 2.0 - 2.0, i // 3 * 2.0 - 2.0, 7.0 + i % 2), 0.95) for i in range(9)]
    eye, light, size = Vector(0.0, 0.0, 0.0), Vector(1.0, 1.0, -1.0).unit(), 420
    total = 0.0
    for row in range(size):
        for column in range(size):
            direction = Vector(column / size - 0.5, row / size - 0.5, 1.0).unit()
            total += brightness(spheres, eye, direction, light, 2)
    print(f"{total:.3f}")


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

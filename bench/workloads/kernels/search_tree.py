"""A balanced search tree that never changes a node, but makes new ones."""


class Node:
    __slots__ = ("key", "left", "right", "height")

    def __init__(self, left, key, right):
        self.key = key
        self.left = left
        self.right = right
        self.height = 1 + max(height(left), height(right))


def height(node):
    return 0 if node is None else node.height


def balanced(left, key, right):
    if height(left) > height(right) + 1:
        if height(left.left) >= height(left.right):
            return Node(left.left, left.key, Node(left.right, key, right))
        middle = left.right
        return Node(Node(left.left, left.key, middle.left), middle.key, Node(middle.right, key, right))
    if height(right) > height(left) + 1:
        if height(right.right) >= height(right.left):
            return Node(Node(left, key, right.left), right.key, right.right)
        middle = right.left
        return Node(Node(left, key, middle.left), middle.key, Node(middle.right, right.key, right.right))
    return Node(left, key, right)


def insert(node, key):
    if node is None:
        return Node(None, key, None)
    if key < node.key:
        return balanced(insert(node.left, key), node.key, node.right)
    return balanced(node.left, node.key, insert(node.right, key)) if key > node.key else node


def total(node):
    return 0 if node is None else total(node.left) + node.key + total(node.right)


def main():
    tree, key = None, 1
    for _ in range(260_000):
        key = key * 75 % 65537
        tree = insert(tree, key % 20011)
    print(tree.height, total(tree))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

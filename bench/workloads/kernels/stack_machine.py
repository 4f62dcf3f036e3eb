"""An interpreter for a stack machine, running a loop that sums squares."""

PUSH, LOAD, STORE, ADD, MULTIPLY, REMAINDER, LESS, JUMP_IF, HALT = range(9)


def run(program):
    stack, memory, position = [], [0] * 4, 0
    while True:
        operation, argument = program[position]
        position += 1
        if operation == PUSH:
            stack.append(argument)
        elif operation == LOAD:
            stack.append(memory[argument])
        elif operation == STORE:
            memory[argument] = stack.pop()
        elif operation == ADD:
            stack.append(stack.pop() + stack.pop())
        elif operation == MULTIPLY:
            stack.append(stack.pop() * stack.pop())
        elif operation == REMAINDER:
            stack[-1] %= argument
        elif operation == LESS:
            stack[-1] = stack[-1] < argument
        elif operation == JUMP_IF:
            if stack.pop():
                position = argument
        else:
            return memory[1]


def main():
    square = [(LOAD, 0), (LOAD, 0), (MULTIPLY, 0), (LOAD, 1), (ADD, 0), (REMAINDER, 1_000_003), (STORE, 1)]
    count = [(LOAD, 0), (PUSH, 1), (ADD, 0), (STORE, 0), (LOAD, 0), (LESS, 1_200_000), (JUMP_IF, 0)]
    print(run(square + count + [(HALT, 0)]))


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

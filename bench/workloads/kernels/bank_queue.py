"""Customers, tellers and a door, which exchange messages through methods of several classes."""


class Dice:
    def __init__(self):
        self.state = 7

    def roll(self, sides):
        self.state = (self.state * 48271) % 2147483647
        return self.state % sides


class Customer:
    def __init__(self, arrived, needs):
        self.arrived = arrived
        self.needs = needs
        self.behind = None


class Line:
    def __init__(self):
        self.first = self.last = None
        self.length = 0

    def join(self, customer):
        if self.last is None:
            self.first = customer
        else:
            self.last.behind = customer
        self.last = customer
        self.length += 1

    def leave(self):
        customer = self.first
        self.first = customer.behind
        if self.first is None:
            self.last = None
        self.length -= 1
        return customer


class Actor:
    def __init__(self, line, dice):
        self.line = line
        self.dice = dice
        self.waited = 0

    def tick(self, now):
        if self.is_ready():
            self.act(now)


class Door(Actor):
    def is_ready(self):
        return self.line.length < 20 and self.dice.roll(10) < 7

    def act(self, now):
        self.line.join(Customer(now, 1 + self.dice.roll(9)))


class Teller(Actor):
    def __init__(self, line, dice):
        super().__init__(line, dice)
        self.busy = 0

    @property
    def speed(self):
        return 1

    def is_ready(self):
        self.busy = max(0, self.busy - self.speed)
        return self.busy == 0 and self.line.length > 0

    def act(self, now):
        customer = self.line.leave()
        self.busy = customer.needs
        self.waited += now - customer.arrived


class FastTeller(Teller):
    @property
    def speed(self):
        return 2


def main():
    line, dice = Line(), Dice()
    actors = [Door(line, dice), Teller(line, dice), FastTeller(line, dice), Teller(line, dice)]
    for now in range(1_500_000):
        for actor in actors:
            actor.tick(now)
    print([actor.waited for actor in actors])


if __name__ == "__main__":
    from sys import argv

    for _ in range(int(argv[1]) if len(argv) > 1 else 1):
        main()

// The host's functions and classes.
#include "host.h"

static OuroValue echo(Ouro *o, const OuroCall *call) { return ouro_tuple(o, call->args, call->count); }
static OuroValue add(Ouro *o, const OuroCall *call) {
    return ouro_int(o, ouro_to_int(o, call->args[0]) + ouro_to_int(o, call->args[1]));
}
static OuroValue apply(Ouro *o, const OuroCall *call) {
    return ouro_call(o, call->args[0], call->args + 1, call->count - 1);
}
static OuroValue refuse(Ouro *o, const OuroCall *call) {
    return ouro_raise(o, "LookupError", "no %s %d", (char *)call->data, 7);
}
static OuroValue forget(Ouro *o, const OuroCall *call) { return 0; }
static OuroValue attempt(Ouro *o, const OuroCall *call) {
    OuroValue result = ouro_call(o, call->args[0], NULL, 0);
    return result ? result : ouro_text(o, ouro_catch(o)->type);
}
static OuroValue self_destruct(Ouro *o, const OuroCall *call) {
    ouro_free(o);
    return OURO_NONE;
}

static const OuroFunction functions[] = {
    {.signature = "echo(a, /, b=(1, 'x'), *rest, c=None)", .callback = echo, .doc = "Repeat."},
    {.signature = "add(a, b)", .callback = add},
    {.signature = "apply(f, *args)", .callback = apply},
    {.signature = "refuse()", .callback = refuse, .data = "door"},
    {.signature = "forget()", .callback = forget},
    {.signature = "attempt(f)", .callback = attempt},
    {.signature = "self_destruct()", .callback = self_destruct},
    {0},
};

TEST(a_signature_binds_as_in_python) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_functions(o, ouro_module(o, "tools"), functions) &&
          runs(o, "from tools import *; import inspect"));
    CHECK(gives(o, "echo(0)", "(0, (1, 'x'), None)") && gives(o, "echo(0, 1, 2, 3, c=4)", "(0, 1, 4, 2, 3)"));
    CHECK(gives(o, "add(b=1, a=2)", "3") && gives(o, "len(echo(*map(str, range(100))))", "101"));
    CHECK(raises(o, "add(1)", "TypeError", "missing required argument 'b'") &&
          raises(o, "echo(0, d=1)", "TypeError", "'d'"));
    CHECK(gives(o, "str(inspect.signature(add)), echo.__doc__, echo.__module__",
                "('(a, b)', 'Repeat.', 'tools')"));
    CHECK(!ouro_function(o, OURO_NONE, &(OuroFunction){.signature = "f", .callback = add}) &&
          caught(o, "ValueError", "signature"));
    CHECK(!ouro_function(o, OURO_NONE, &(OuroFunction){.signature = "f(1)", .callback = add}) &&
          caught(o, "SyntaxError", ""));
    CHECK(!ouro_function(o, OURO_NONE, &(OuroFunction){.signature = "f(**k)", .callback = add}) &&
          caught(o, "ValueError", "**k"));
}

TEST(errors_cross_host_functions) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_functions(o, OURO_MAIN, functions));
    CHECK(raises(o, "add(1, 'x')", "TypeError", "'str'") &&
          raises(o, "refuse()", "LookupError", "no door 7"));
    CHECK(raises(o, "forget()", "SystemError", "forget() returned 0") &&
          raises(o, "apply(divmod, 1, 0)", "ZeroDivisionError", ""));
    CHECK(gives(o, "attempt(refuse)", "'LookupError'") &&
          raises(o, "self_destruct()", "RuntimeError", "while it is running"));
    CHECK(raises(o, "def f(): apply(f)\nf()", "RecursionError", ""));
}

TEST(a_host_function_cannot_swallow_a_stop) {
    INTERPRETER(o, .limits.steps = 100000);
    CHECK(ouro_functions(o, OURO_MAIN, functions));
    CHECK(is_stopped(o, "def spin():\n  while True: pass\nattempt(spin)", OURO_ERROR_STEPS));
}

TEST(a_scripts_threads_call_the_host) {
    INTERPRETER(o, .grants = OURO_GRANT_THREADS);
    CHECK(ouro_functions(o, OURO_MAIN, functions));
    CHECK(runs(o,
               "import threading, time\n"
               "results = {}\n"
               "def slowly(x): time.sleep(0.001); return [x]\n"
               "def work(name): results[name] = [apply(slowly, name) for _ in range(5)]\n"
               "threads = [threading.Thread(target=work, args=[name]) for name in ('aa', 'bb')]\n"
               "for thread in threads: thread.start()\n"
               "work('cc')\n"
               "for thread in threads: thread.join()\n"
               "assert results == {name: [[name]] * 5 for name in ('aa', 'bb', 'cc')}"));
}

typedef struct Node {
    int number;
    double weight;
    OuroReference next, hidden;
} Node;

typedef struct Leaf {
    Node node;
    bool is_green;
} Leaf;

static int finalized;
static const OuroClass node_class;

static OuroValue node_init(Ouro *o, const OuroCall *call) {
    ((Node *)call->self)->number = (int)ouro_to_int(o, call->args[0]);
    return OURO_NONE;
}

static OuroValue node_add(Ouro *o, const OuroCall *call) {
    if (!ouro_has_class(o, call->args[0], &node_class)) return OURO_NOT_IMPLEMENTED;
    const Node *left = call->self, *right = ouro_to_struct(o, call->args[0], &node_class);
    return ouro_instance(o, &node_class, &(Node){.number = left->number + right->number, .next = left->next});
}

static OuroValue node_hide(Ouro *o, const OuroCall *call) {
    return ouro_bool(ouro_store(o, &((Node *)call->self)->hidden, call->args[0]));
}
static OuroValue node_twice(Ouro *o, const OuroCall *call) {
    return ouro_int(o, 2 * (int64_t)((Node *)call->self)->number);
}
static void node_traverse(void *self, OuroVisit visit, void *context) {
    visit(&((Node *)self)->hidden, context);
}
static void node_finalize(void *self) { finalized++; }

static const OuroClass node_class = {
    .name = "Node",
    .size = sizeof(Node),
    .methods = (const OuroFunction[]){{.signature = "__init__(number=0)", .callback = node_init},
                                      {.signature = "__add__(other)", .callback = node_add},
                                      {.signature = "hide(object)", .callback = node_hide},
                                      {0}},
    .properties =
        (const OuroProperty[]){{.name = "number", .type = OURO_FIELD_INT, .offset = offsetof(Node, number)},
                               {.name = "weight",
                                .type = OURO_FIELD_DOUBLE,
                                .offset = offsetof(Node, weight),
                                .is_read_only = true},
                               {.name = "next", .type = OURO_FIELD_REFERENCE, .offset = offsetof(Node, next)},
                               {.name = "twice", .get = node_twice},
                               {0}},
    .traverse = node_traverse,
    .finalize = node_finalize,
};

static const OuroClass leaf_class = {
    .name = "Leaf",
    .size = sizeof(Leaf),
    .properties =
        (const OuroProperty[]){
            {.name = "is_green", .type = OURO_FIELD_BOOL, .offset = offsetof(Leaf, is_green)}, {0}},
    .base = &node_class,
};

TEST(a_host_class_has_methods_operators_and_properties) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_class(o, OURO_MAIN, &node_class) && ouro_class(o, OURO_MAIN, &leaf_class));
    CHECK(runs(o, "a = Node(2); a.next = [1]; b = a + Leaf(number=3)") &&
          gives(o, "b.number, b.twice, b.weight, b.next, a.next", "(5, 10, 0.0, None, [1])"));
    CHECK(raises(o, "a + 1", "TypeError", "unsupported operand") &&
          raises(o, "a.weight = 1", "AttributeError", "no setter"));
    CHECK(raises(o, "a.number = 2**40", "OverflowError", "") &&
          raises(o, "a.other = 1", "AttributeError", "other"));
    CHECK(runs(o,
               "class Mine(Leaf):\n  def __init__(self): super().__init__(9); self.extra = 1; self.is_green "
               "= 'yes'"));
    const Leaf *leaf = ouro_to_struct(o, ouro_eval(o, "Mine()"), &leaf_class);
    CHECK(leaf->node.number == 9 && leaf->is_green);
}

TEST(a_script_cannot_pass_one_struct_for_another) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_class(o, OURO_MAIN, &node_class) && ouro_class(o, OURO_MAIN, &leaf_class));
    CHECK(raises(o, "a = Node(); a.__class__ = Leaf; a.is_green", "TypeError", "doesn't apply"));
    CHECK(raises(o, "Node.hide(1, 2)", "TypeError", "doesn't apply") &&
          raises(o, "Node.hide()", "TypeError", "needs an argument"));
    CHECK(raises(o, "Node.__base__()", "TypeError", "cannot create") &&
          raises(o, "object.__new__(Node)", "TypeError", "not safe"));
    CHECK(raises(o, "import copy; copy.copy(Node(1))", "TypeError", "pickle"));
    CHECK(!ouro_to_struct(o, ouro_eval(o, "Node()"), &leaf_class) &&
          caught(o, "TypeError", "expected Leaf, not Node"));
}

TEST(the_explorer_sees_into_a_host_class) {
    INTERPRETER(o, .grants = 0);
    CHECK(ouro_class(o, OURO_MAIN, &node_class) &&
          runs(o, "from ouro import objects\nclass Leak: pass\nnode = Node(1); node.hide([Leak()])"));
    CHECK(gives(o, "objects.describe(node).type is Node, objects.describe(node).refcount", "(True, 1)"));
    CHECK(gives(o, "objects.explain(node, '+', node).winner, objects.explain(node, 'twice').winner",
                "('Node.__add__', 'Node.twice')"));
    CHECK(gives(o, "[box.title for box in objects.object_graph(node).nodes]", "['Node', 'list', 'Leak']"));
    CHECK(gives(o, "objects.census()[Node].objects", "1"));
    CHECK(gives(o, "objects.why_alive(*objects.instances(Leak))",
                "__main__.node -(internally)-> <list of 1 item>[0]"));
}

TEST(each_instance_is_finalized_once) {
    Ouro *o = ouro_new(NULL);
    finalized = 0;
    CHECK(ouro_class(o, OURO_MAIN, &node_class) && runs(o, "import gc; gc.disable(); Node()") &&
          finalized == 1);
    CHECK(runs(o, "a, b = Node(), Node(); a.next = b; b.hide(a); del a, b") && finalized == 1);
    CHECK(runs(o, "gc.collect(); survivor = Node()") && finalized == 3);
    CHECK(!ouro_checkpoint(o) && caught(o, "RuntimeError", "can change"));
    ouro_free(o);
    CHECK(finalized == 4);
}

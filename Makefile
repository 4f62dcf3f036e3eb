# Short names for the CMake builds, and for what runs on them. `make help` lists them.

# CPython 3.14 is looked for once, and only by the targets that need it.
CPYTHON ?= $(eval CPYTHON := $(or $(shell tools/find_python.sh),$(error no CPython 3.14)))$(CPYTHON)
KIND ?= release
FILE ?= examples/tour.py
PREFIX ?= /usr/local
TESTS ?= $(shell pyenv prefix 3.13.0 2>/dev/null)/lib/python3.13/test
SEED ?= 0
JOBS ?= $(shell nproc)

OURO = build/$(KIND)/ouro
CONFIGURE_counting = -DCMAKE_BUILD_TYPE=Release -DOURO_PROFILE_TO=$(CURDIR)/build/counting/profile
CONFIGURE_tuned = -DCMAKE_BUILD_TYPE=Release -DOURO_PROFILE_FROM=$(CURDIR)/build/counting/profile \
	-DOURO_COMPILED_LIBRARY=$(CURDIR)/build/counting/generated/library_compiled.bin
CONFIGURE_release = -DCMAKE_BUILD_TYPE=Release
CONFIGURE_debug = -DCMAKE_BUILD_TYPE=Debug
CONFIGURE_sanitize = -DCMAKE_BUILD_TYPE=Debug -DOURO_SANITIZE=ON
CONFIGURE_coverage = -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS="--coverage -fprofile-update=atomic"
CONFIGURE_fuzz = $(CONFIGURE_sanitize) -DCMAKE_C_COMPILER=clang -DOURO_FUZZ=ON
CONFIGURE_arm64 = -DCMAKE_BUILD_TYPE=Debug --toolchain cmake/toolchains/arm64.cmake
# A newer compiler's new warning should stop CI, and nobody else.
STRICTNESS = -DOURO_WERROR=$(if $(CI),ON,OFF)
GENERATOR = $(if $(shell command -v ninja),-G Ninja)
BUILD = cmake --build build/$(KIND) --parallel $(JOBS) --target
LINTERS = $(dir $(shell tools/environment.sh linters ruff=0.16 mypy=1.20))
# For the files that the debug build leaves out: the fuzzer, and the benchmarks' other engines.
UNBUILT_FLAGS = -DTARGETS_PATH='""' -DPYTHON_HOME='""' $(patsubst -I%,-isystem%,$(shell pkg-config --cflags-only-I lua5.4)) \
	-isystem$(shell $(CPYTHON) -c "import sysconfig; print(sysconfig.get_path('include'))")
C_FILES = $(shell find include src tools tests examples bench -name '*.[ch]')

.PHONY: tuned libraries release debug sanitize command run test test-arm64 soak fuzz coverage conformance ecosystem lint tidy format bench bench-peers \
        bench-operations bench-memory bench-embedding install package clean help
.PRECIOUS: build/%/CMakeCache.txt
MAKEFLAGS += --no-print-directory

tuned: build/counting/CMakeCache.txt  ## Build the fastest command, build/ouro, guided by a profile. The default.
	@cmake --build build/counting --parallel $(JOBS) --target ouro profile
	@$(MAKE) command KIND=tuned
	@ln -sf tuned/ouro build/ouro

release debug sanitize:  ## Build a quicker kind, as build/KIND/ouro. Other targets take KIND=debug and so on.
	@$(MAKE) command KIND=$@

build/%/CMakeCache.txt:
	@tools/prepare_build.sh
	cmake -S . -B build/$* $(GENERATOR) $(CONFIGURE_$*) $(STRICTNESS) -DOURO_PYTHON=$(CPYTHON) $(CMAKE_OPTIONS) || { rm -f $@; exit 1; }

command: build/$(KIND)/CMakeCache.txt
	@$(BUILD) ouro

run: command  ## Run an example, or FILE=program.py.
	@$(OURO) $(FILE) $(ARGS)

test: command  ## Run the tests; ARGS=WORD picks those with WORD in their path.
	@$(BUILD) test_programs
	@$(CPYTHON) tests/run.py --ouro $(OURO) $(ARGS)

test-arm64: build/arm64/CMakeCache.txt  ## Cross-compile, and run the core tests under qemu.
	@cmake --build build/arm64 --parallel $(JOBS) --target ouro
	@$(CPYTHON) tests/run.py --ouro build/arm64/ouro --emulator "qemu-aarch64 -L /usr/aarch64-linux-gnu" --no-oracle \
		$(or $(ARGS),cases/ language/ model/)

soak: release sanitize fuzz  ## Run the random testers at length, for hours; SEED=N varies them.
	@$(CPYTHON) tests/differential/compare.py --seed $(SEED) --count 50000 build/release/ouro -X jit=eager,chaos
	@$(CPYTHON) tests/differential/compare.py --seed $$(($(SEED) + 50000)) --count 40000 --turns 1500 --batch 2 build/release/ouro
	@$(CPYTHON) tests/differential/compare.py --seed $$(($(SEED) + 90000)) --count 10000 build/sanitize/ouro -X jit=eager
	@$(CPYTHON) tests/abuse/abuse.py --seed $(SEED) --rounds 1000 --seconds 300 build/sanitize/ouro

fuzz: build/fuzz/CMakeCache.txt  ## Fuzz each parser for ten minutes, or as ARGS="TARGET --seconds N" says.
	@cmake --build build/fuzz --parallel $(JOBS) --target ouro ouro-fuzz
	@$(CPYTHON) tests/fuzz/fuzz.py build/fuzz $(ARGS)

coverage: build/coverage/CMakeCache.txt  ## Show the share of lines that the tests run; FOLDER=vm lists its files.
	@cmake --build build/coverage --parallel $(JOBS) --target ouro test_programs
	@find build/coverage -name '*.gcda' -delete
	@$(MAKE) test KIND=coverage ARGS=--no-oracle
	@$(CPYTHON) tools/line_coverage.py build/coverage $(FOLDER)

conformance: command  ## Score Ouro on CPython's own test suite, in TESTS=FOLDER.
	@$(CPYTHON) tools/conformance/run --tests $(TESTS) --oracle $(CPYTHON) --jobs $(JOBS) \
		--floors tools/conformance/floors.tsv $(ARGS) $(OURO)

ecosystem: command  ## Run the tests of real packages, beside CPython.
	@$(CPYTHON) tools/ecosystem.py --ouro $(OURO) $(ARGS)

lint:  ## Check formatting, layers and Python's types.
	@clang-format --dry-run --Werror $(C_FILES)
	$(CPYTHON) tools/check_layers.py
	$(LINTERS)ruff format --check --quiet
	$(LINTERS)ruff check --quiet
	$(LINTERS)mypy

tidy: build/debug/CMakeCache.txt  ## Run clang-tidy on all C, or on ARGS=FILES.
	@echo $(or $(ARGS),$(filter %.c,$(C_FILES))) | xargs -P $(JOBS) -n 8 clang-tidy -p build/debug --quiet \
		$(addprefix --extra-arg=,$(UNBUILT_FLAGS))

format:  ## Format all C and Python.
	@clang-format -i $(C_FILES)
	@$(LINTERS)ruff format --quiet

bench: tuned bench-embedding  ## Time the workloads beside other Pythons, and embedding beside CPython and Lua.
	@$(CPYTHON) bench/run_workloads.py --ouro build/tuned/ouro $(ARGS)

bench-peers:  ## Install those other Pythons under build/.
	@$(CPYTHON) bench/peers.py

bench-operations: tuned  ## Time single operations, worst first.
	@$(CPYTHON) bench/run_operations.py --ouro build/tuned/ouro $(ARGS)

bench-memory: tuned  ## Measure the bytes that each element of a list takes.
	@$(CPYTHON) bench/run_memory.py --ouro build/tuned/ouro $(ARGS)

bench-embedding: tuned  ## Measure interpreters, calls, rollback and stops.
	@cmake --build build/tuned --parallel $(JOBS) --target bench_embedding
	@$(CPYTHON) bench/run_embedding.py --ouro build/tuned/ouro

libraries: tuned
	@cmake --build build/tuned --parallel $(JOBS) --target libraries

install: libraries  ## Install the command and the library under PREFIX.
	@cmake --install build/tuned --prefix $(PREFIX)

package: libraries  ## Make an archive of what `install` installs.
	@cd build/tuned && cpack

clean:  ## Remove all that was built.
	rm -rf build

help:
	@sed -n 's/^\([a-z -]*\):.*## /\1|/p' Makefile | awk -F'|' '{ printf "%-24s%s\n", $$1, $$2 }'

# The one entry point. `make help` lists the goals.

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wpedantic
PYTHON := /usr/bin/python3 -B
HEAPPROOF := scripts/heapproof
FUZZ_SECONDS ?= 15
VERSION := $(shell sed -n 's/^VERSION = "\(.*\)"/\1/p' scripts/heapproof_cli/__init__.py)

LIBRARY_SOURCES := $(filter-out allocator/dropin/%,$(wildcard allocator/*/*.c))
LIBRARY_FILES := $(wildcard allocator/*/*.[ch] allocator/include/*/*.h)

# Ends the recipe with one line unless program $1 is there. $2 is its Debian package.
need = @command -v $1 >/dev/null || { echo "$1 is missing: install the Debian package $2" >&2; exit 2; }
need_python = $(call need,/usr/bin/python3,python3)

GOALS := all fuzz prove prove-all test test-unit test-python test-arm64 lint types format bench bench-faults \
	bench-malloc bench-checks bench-steps coverage mutants install uninstall amalgamation dist deb
.PHONY: $(GOALS) setup help clean

all: build/libheapproof.a build/libheapproof-malloc.so ## build the libraries into build/

help: ## list the goals
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/\1|\2/p' Makefile | awk -F'|' '{ printf "  %-14s%s\n", $$1, $$2 }'

setup: ## install the Debian packages that the other goals on the line need
	@scripts/setup $(filter-out setup,$(MAKECMDGOALS))

AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))
$(GOALS): | $(AFTER_SETUP)

build/libheapproof.a: $(LIBRARY_SOURCES:%.c=build/%.o)
	rm -f $@ && $(AR) rcs $@ $^

build/libheapproof-malloc.so: $(LIBRARY_FILES) | $(AFTER_SETUP)
	$(call need,$(firstword $(CC)),gcc)
	@mkdir -p $(@D)
	$(CC) -std=gnu11 $(WARNINGS) -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-builtin -fno-plt \
		-Iallocator/include $(CPPFLAGS) $(CFLAGS) -shared -Wl,-z,now,-z,nodelete,-z,initfirst,-soname,$(@F) $(LDFLAGS) \
		allocator/dropin/*.c -pthread -o $@

build/allocator/%.o: allocator/%.c $(LIBRARY_FILES) | $(AFTER_SETUP)
	$(call need,$(firstword $(CC)),gcc)
	@mkdir -p $(@D)
	$(CC) -std=c11 $(WARNINGS) -fPIC -Iallocator/include $(CPPFLAGS) $(CFLAGS) -c $< -o $@

fuzz: ## a short campaign on the reference heap under each engine
	$(need_python)
	$(HEAPPROOF) fuzz --engine libfuzzer --time $(FUZZ_SECONDS) $(ARGS)
	$(HEAPPROOF) fuzz --engine afl --time $(FUZZ_SECONDS) --out heapproof-out/afl $(ARGS)

prove: ## prove the allocators
	$(need_python)
	$(HEAPPROOF) prove $(ARGS)
	$(HEAPPROOF) prove examples/proved-list/list.c --out heapproof-out/proved-list

prove-all: ## prove them for both word sizes, both alignments and a 4 KiB heap, with the smoke tests
	$(need_python)
	$(HEAPPROOF) prove --smoke $(ARGS)
	$(HEAPPROOF) prove examples/proved-list/list.c --smoke --out heapproof-out/proved-list $(ARGS)
	$(HEAPPROOF) prove --bits 32 --max-heap 4096 --out heapproof-out/32-bit-4-kib $(ARGS)
	$(HEAPPROOF) prove --bits 32 --align 16 --out heapproof-out/32-bit-align-16 $(ARGS)
	$(HEAPPROOF) prove --bits 32 --out heapproof-out/32-bit $(ARGS)
	$(HEAPPROOF) prove --align 16 --out heapproof-out/align-16 $(ARGS)

# PREFIX, DESTDIR and LIBDIR reach the script through the environment, so they may hold spaces.
install: all amalgamation ## install under PREFIX (/usr/local), within DESTDIR
	@PYTHONPATH=scripts $(PYTHON) packaging/install.py install

uninstall: ## remove what install put there
	$(need_python)
	@PYTHONPATH=scripts $(PYTHON) packaging/install.py uninstall

amalgamation: ## the reference heap as one .c and one .h, in build/amalgamation/, and for readers
	$(need_python)
	PYTHONPATH=scripts $(PYTHON) packaging/amalgamate.py build

dist: ## a tarball of the sources, in build/
	@packaging/dist.sh heapproof-$(VERSION)

deb: dist ## a Debian package, in build/
	$(call need,dh,debhelper)
	@packaging/deb.sh $(VERSION)

# Each tests/*/test_*.c is a cmocka program. The heap's are built for both alignments.
UNIT_CC := clang -std=gnu11 -D_GNU_SOURCE -g -O1 -Wall -Wextra -Werror -Wno-missing-field-initializers \
	-fsanitize=address,undefined -fno-sanitize-recover=all
HEAP_TESTS := $(patsubst %.c,build/%,$(wildcard tests/heap/test_*.c))
HARNESS_TESTS := $(patsubst %.c,build/%,$(wildcard tests/trace/test_*.c tests/harness/test_*.c))
FAMILY_TESTS := $(patsubst %.c,build/%,$(wildcard tests/family/test_*.c))
UNIT_TESTS := $(HEAP_TESTS:=-8) $(HEAP_TESTS:=-16) $(FAMILY_TESTS) $(HARNESS_TESTS)
CORE := base trace verdict system $(addprefix system/,memory libc linking threads) \
	model run drivers mutator shrink
# sanitizers.c would turn the sanitizers' reports on the harness itself into findings.
TESTED_PARTS := $(patsubst %.c,build/tests/%.o,tests/harness/subject.c fuzz/search/steering.c \
	$(filter-out %/sanitizers.c,$(wildcard $(CORE:%=fuzz/%/*.c))))
TEST_HEADERS := $(wildcard tests/*/*.h fuzz/*/*.h fuzz/*/*/*.h fuzz/*/*.def)

define unit_compile
$(call need,clang,clang)
@mkdir -p $(@D)
$(UNIT_CC) -Iallocator/include -Ifuzz -Ifuzz/include $1 -o $@
endef

build/tests/allocators-%.a: $(LIBRARY_FILES) | $(AFTER_SETUP)
	$(call need,clang,clang)
	rm -rf $@ $(@:.a=) && mkdir -p $(@:.a=)
	cd $(@:.a=) && $(UNIT_CC) -DHP_ALIGN=$* -I../../../allocator/include -c $(LIBRARY_SOURCES:%=../../../%)
	$(AR) rcs $@ $(@:.a=)/*.o
.PRECIOUS: build/tests/allocators-%.a

build/tests/heap/%-8: tests/heap/%.c build/tests/allocators-8.a $(TEST_HEADERS)
	$(call unit_compile,-DHP_ALIGN=8 $(filter %.c %.a,$^) -lcmocka)

build/tests/heap/%-16: tests/heap/%.c build/tests/allocators-16.a $(TEST_HEADERS)
	$(call unit_compile,-DHP_ALIGN=16 $(filter %.c %.a,$^) -lcmocka)

$(FAMILY_TESTS): build/%: %.c build/tests/allocators-8.a $(TEST_HEADERS)
	$(call unit_compile,$(filter %.c %.a,$^) -lcmocka)

$(TESTED_PARTS): build/tests/%.o: %.c $(TEST_HEADERS) | $(AFTER_SETUP)
	$(call unit_compile,-c $<)

build/tests/parts.a: $(TESTED_PARTS)
	rm -f $@ && $(AR) rcs $@ $^

$(HARNESS_TESTS): build/%: %.c build/tests/parts.a $(TEST_HEADERS)
	$(call unit_compile,$< build/tests/parts.a -lcmocka)

test: test-unit test-python ## every test

test-unit:
	@$(MAKE) --no-print-directory -j2 --output-sync $(UNIT_TESTS:=.run)

.PHONY: $(UNIT_TESTS:=.run)
$(UNIT_TESTS:=.run): %.run: %
	$<

test-python:
	$(call need,pytest-3,python3-pytest)
	$(PYTHON) -m pytest -q -n 2 --dist loadgroup $(ARGS)

test-arm64: ## the commands and the drop-in on an emulated aarch64 machine
	$(call need,mmdebstrap,mmdebstrap)
	$(call need,qemu-system-aarch64,qemu-system-arm)
	tests/machines/arm64/run.sh build/arm64 $(ARGS)

C_FILES = $(shell find allocator examples fuzz ports proofs tests -name '*.[ch]' -o -name '*.[ch]pp')
SHELL_FILES = $(shell find $(wildcard .clusterfuzzlite) fuzz packaging scripts tests -name '*.sh')
TIDY_FLAGS := -U_GNU_SOURCE -D_GNU_SOURCE= -Iallocator/include -Iallocator/heap -Iproofs -Ifuzz -Ifuzz/include \
	-Ifuzz/adapters/lab -Itests/ports/freertos
NEWLIB_FILES := ports/newlib.c tests/ports/libc_program.c
# libc's headers have names of their own for the parameters.
TIDY_ARM := --checks=-readability-inconsistent-declaration-parameter-name -- --target=thumbv7em-none-eabi \
	-Iallocator/include -fno-caret-diagnostics

lint: ## clang-format, clang-tidy, shellcheck and flake8
	$(call need,clang-format,clang-format)
	$(call need,clang-tidy,clang-tidy)
	$(call need,shellcheck,shellcheck)
	$(call need,flake8,flake8)
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter-out %.h %.hpp proofs/% ports/picolibc.c $(NEWLIB_FILES),$(C_FILES)) | xargs -P 2 -I{} sh -c \
		'lab=$$(echo {} | grep -o "20[01][0-9]"); \
		clang-tidy --quiet {} -- $(TIDY_FLAGS) -fno-caret-diagnostics $$(case {} in *.cpp) echo -std=c++17;; esac) \
		$${lab:+-DHEAPPROOF_LAB=$$lab -DDRIVER}'
	clang-tidy --quiet $(NEWLIB_FILES) $(TIDY_ARM) -isystem /usr/include/newlib
	clang-tidy --quiet ports/picolibc.c $(TIDY_ARM) -isystem /usr/lib/picolibc/arm-none-eabi/include
	shellcheck .ci/run scripts/setup* $(SHELL_FILES)
	$(PYTHON) -m flake8 scripts scripts/heapproof packaging tests

types: ## mypy --strict
	$(call need,mypy,mypy)
	$(PYTHON) -m mypy scripts/heapproof_cli scripts/heapproof packaging/*.py

format: ## let clang-format rewrite the C files
	$(call need,clang-format,clang-format)
	@clang-format -i $(C_FILES)

bench: ## checked calls a second for each engine and kind of target, beside an earlier commit
	$(PYTHON) tests/speed/bench.py $(ARGS)

bench-checks: ## checked calls a second, beside no checks and an ordinary harness
	$(PYTHON) tests/speed/checks.py $(ARGS)

bench-steps: ## the heap's instructions for a free and a malloc on a Cortex-M4
	$(call need,arm-none-eabi-gcc,gcc-arm-none-eabi)
	$(call need,qemu-arm,qemu-user)
	$(PYTHON) tests/speed/steps.py $(ARGS)

bench-faults: ## time to find each planted fault, under each engine
	$(PYTHON) tests/faults/bench.py $(ARGS)

bench-malloc: build/libheapproof-malloc.so ## the drop-in beside glibc, jemalloc and mimalloc
	$(PYTHON) tests/dropin/bench.py $(ARGS)

coverage: ## show that a one-minute campaign takes every branch of the heap
	$(PYTHON) tests/coverage/run.py $(ARGS)

mutants: ## give small faults in the allocators to the prover and to the fuzzer
	$(PYTHON) tests/mutants/run.py $(ARGS)

clean: ## remove build/
	rm -rf build

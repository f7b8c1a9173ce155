# Builds repro.c with the allocator as it is now, and runs it. It fails while the bug is
# there. harness/ holds the rules and the simulated memory; nothing else is needed.
ifeq ($(origin CC),default)
CC := $(firstword $(foreach name,clang-14 clang,$(if $(shell command -v $(name)),$(name))) cc)
endif
ifeq ($(origin CXX),default)
CXX := $(if $(findstring clang,$(CC)),$(CC) --driver-mode=g++,c++)
endif

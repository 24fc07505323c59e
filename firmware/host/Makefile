# The firmware on a computer. First run: rbfhand export --format c --output firmware/model
MODEL ?= ../model/nano_model.c
OUTPUT ?= rbfhand-host
CFLAGS ?= -O2

$(OUTPUT): $(wildcard *.[ch] ../core/*.[ch]) $(MODEL)
	$(CC) -std=c99 -pedantic -Wall -Wextra -Wdouble-promotion -Werror $(CFLAGS) -I../core $(filter %.c,$^) -pthread -lm -o $@

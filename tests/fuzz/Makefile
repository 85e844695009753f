# Builds the fuzz targets into $(OUT). Run from the repository's root; `./dev fuzz` does.
OUT = build/fuzz
CC = clang
# Only GCC defines the macro by which the arena learns to give each allocation its own block.
CFLAGS = -std=gnu11 -O1 -gline-tables-only -D_GNU_SOURCE -D__SANITIZE_ADDRESS__ -Isrc -Itests/fuzz \
    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -MMD -MP -DJOBDOCTOR_HELPER_FOLDER='"."'
LDLIBS = -lelf -ljansson -lz -llzma -liberty -lm

sources = $(wildcard $(patsubst %,src/%/*.c,base facts formats launch report rules system) \
    src/inspect/log_*.c) src/inspect/run_news.c src/loader/java_arguments.c tests/fuzz/render.c
objects = $(filter-out %/libelf_trees.o,$(sources:%.c=$(OUT)/%.o)) $(OUT)/$(OUT)/html_style.o

$(OUT)/bin/%: $(OUT)/tests/fuzz/targets/%.o $(OUT)/tests/fuzz/main.o $(OUT)/product.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(filter %.o,$^) $(OUT)/product.a $(LDLIBS)

$(OUT)/bin/reply $(OUT)/bin/report: $(OUT)/tests/fuzz/records.o

$(OUT)/product.a: $(objects)
	rm -f $@ && ar qcs $@ $^

$(OUT)/html_style.c: src/report/html.css
	@mkdir -p $(@D)
	tools/embed-text html_style $< >$@

# As in the product, sums of absurd counts wrap round. The parsers are held to more.
$(OUT)/src/rules/%.o $(OUT)/src/report/%.o: CFLAGS += -fwrapv

$(OUT)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

.SECONDARY:
-include $(wildcard $(OUT)/*/*/*.d $(OUT)/*/*/*/*.d)

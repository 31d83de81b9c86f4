/* Gives each strip of a program a register, and so settles the size of a block. */
#include "backends/cpu/program_code.h"

enum { MOST_BLOCK_COUNT = 1024 };

/* Gives the number that are left. */
static int drop_dead_codes(md_strip_code *codes, int count) {
    bool is_live[MD_MOST_CODES] = {0};
    int places[MD_MOST_CODES], kept = 0;
    is_live[count - 1] = true;
    for (int i = count - 1; i >= 0; i--)
        for (int j = 0; is_live[i] && codes[i].kind == MD_CODE_OP && j < 3; j++)
            is_live[codes[i].operands[j]] = true;
    for (int i = 0; i < count; i++) {
        if (!is_live[i])
            continue;
        for (int j = 0; codes[i].kind == MD_CODE_OP && j < 3; j++)
            codes[i].operands[j] = places[codes[i].operands[j]];
        codes[kept] = codes[i];
        places[i] = kept++;
    }
    return kept;
}

/* An operation never shares its operand's register, since their shapes and sizes may differ. Each
 * offset is left as a register's number. Gives the number of registers. */
static size_t assign_registers(md_strip_code *codes, int count) {
    int last_uses[MD_MOST_CODES] = {0}, busy_until[MD_MOST_CODES];
    uint32_t register_count = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; codes[i].kind == MD_CODE_OP && j < 3; j++)
            last_uses[codes[i].operands[j]] = i;
    for (int i = 0; i < count - 1; i++) {
        if (codes[i].kind == MD_CODE_CONSTANT)
            continue;
        uint32_t chosen = 0;
        while (chosen < register_count && busy_until[chosen] >= i)
            chosen++;
        register_count += chosen == register_count;
        busy_until[chosen] = last_uses[i];
        codes[i].offset_bytes = chosen;
    }
    return md_most(register_count, 1);
}

static md_status make_lanes(md_arena *arena, md_strip_code *code) {
    double number = code->number;
    MD_NEED(code->lanes =
                md_arena_array(arena, MD_MOST_LANES, code->holding == MD_AS_FLOAT ? 4 : 8));
    for (int i = 0; i < MD_MOST_LANES; i++) {
        if (code->holding == MD_AS_INTEGER)
            ((int64_t *)code->lanes)[i] = number >= 0x1p63 ? INT64_MAX : (int64_t)number;
        else if (code->holding == MD_AS_DOUBLE)
            ((double *)code->lanes)[i] = number;
        else
            ((float *)code->lanes)[i] = (float)number;
    }
    return MD_OK;
}

md_status md_cpu_program_set_codes(md_cpu_program *program, md_strip_code *codes, int count,
                                   md_arena *arena) {
    count = program->code_count = drop_dead_codes(codes, count);
    program->held_bytes = sizeof(float);
    for (int i = 0; i < count; i++)
        if (codes[i].holding != MD_AS_FLOAT)
            program->held_bytes = sizeof(int64_t);
    size_t room = MD_REGISTER_FILE_BYTES / program->held_bytes / assign_registers(codes, count);
    program->block_count = md_least(room / MD_MOST_LANES * MD_MOST_LANES, MOST_BLOCK_COUNT);
    if (program->block_count == 0)
        return md_decline("too many values are needed at once");
    if (!arena)
        return MD_OK;
    for (int i = 0; i < count; i++) {
        codes[i].offset_bytes *= (uint32_t)(program->block_count * program->held_bytes);
        if (codes[i].kind == MD_CODE_CONSTANT)
            MD_TRY(make_lanes(arena, &codes[i]));
    }
    MD_NEED(program->codes = md_arena_copy(arena, codes, (size_t)count, sizeof *codes));
    return MD_OK;
}

#include "ir/journal.h"

static const char *const risk_names[MD_RISK_COUNT] = {"exact", "low", "high"};
static const char *const verdict_names[MD_VERDICT_COUNT] = {"applied", "pending", "accepted",
                                                            "rejected"};

static int find_name(const char *const *names, int count, md_str name) {
    int index = 0;
    while (index < count && !md_str_is(name, names[index]))
        index++;
    return index;
}

const char *md_risk_name(md_risk risk) {
    return risk_names[risk];
}

const char *md_verdict_name(md_verdict verdict) {
    return verdict_names[verdict];
}

bool md_risk_parse(md_str name, md_risk *out_risk) {
    *out_risk = (md_risk)find_name(risk_names, MD_RISK_COUNT, name);
    return *out_risk != MD_RISK_COUNT;
}

bool md_verdict_parse(md_str name, md_verdict *out_verdict) {
    *out_verdict = (md_verdict)find_name(verdict_names, MD_VERDICT_COUNT, name);
    return *out_verdict != MD_VERDICT_COUNT;
}

size_t md_journal_count(const md_journal *journal, md_verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < journal->count; i++)
        count += journal->items[i]->verdict == verdict;
    return count;
}

// The functions of spread.h for a team of work-items, which share values through local memory. It is part of that file.
//
// A place has a row for each limb. A row has a column for each work-item, and one more that stays zero.
#ifndef CLHSM_FIELD_SPREAD_WORK_ITEMS_H
#define CLHSM_FIELD_SPREAD_WORK_ITEMS_H

typedef struct {
    local Long *rows;
    uint lane;
    uint first; // the column of the team's first work-item
} Team;

// The same, from a place's first row.
typedef Team SharedElement;
typedef Team SharedSum;

// Local memory keeps its contents for the next kernel, whoever has started that.
INLINE void wipe_places(Team team) {
    volatile local Long *rows = team.rows;
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint at = team.first + team.lane; at < SHARED_WORDS; at += CLHSM_TEAM_GROUP) rows[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

INLINE Team team_start(Chunk chunk) {
    const uint column = (uint)get_local_id(0);
    const Team team = {chunk.shared, column % CLHSM_TEAM_SIZE, column - column % CLHSM_TEAM_SIZE};
    wipe_places(team);
    return team;
}

INLINE void team_end(Team team) { wipe_places(team); }

INLINE Team share_words(Team team, uint place, const Long *words) {
    team.rows += place * LIMBS * SHARED_ROW;
    EACH(k, LIMBS) team.rows[k * SHARED_ROW + team.first + team.lane] = words[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    return team;
}

INLINE local const Long *column_to_merge(Team first, Team second, uint order) {
    const uint source = order_digit(order, first.lane);
    return (source < 8 ? first.rows : second.rows) + first.first + source % 8;
}

INLINE local const Long *column_to_pick(Team shared, uint order) {
    const uint source = order_digit(order, shared.lane);
    return shared.rows + (source < 8 ? shared.first + source : CLHSM_TEAM_GROUP);
}

#if FIELD_F64
#define WORD_OF_LIMB bits_of
#define LIMB_OF_WORD real_with_bits
#else
#define WORD_OF_LIMB zero_extend
#define LIMB_OF_WORD low_word
#endif

INLINE SharedElement fe_share(Team team, uint place, Element a) {
    Long words[LIMBS];
    EACH(k, LIMBS) words[k] = WORD_OF_LIMB(a.limb[k]);
    return share_words(team, place, words);
}

INLINE SharedSum sum_share(Team team, uint place, Sum a) {
    Long words[LIMBS];
    EACH(k, LIMBS) words[k] = column_value(a.column[k]);
    return share_words(team, place, words);
}

INLINE Element fe_in(local const Long *column) {
    Element r;
    EACH(k, LIMBS) r.limb[k] = LIMB_OF_WORD(column[k * SHARED_ROW]);
    return r;
}

INLINE Sum sum_in(local const Long *column) {
    Sum r;
    EACH(k, LIMBS) r.column[k] = column_of(column[k * SHARED_ROW]);
    return r;
}

INLINE Element fe_merge(SharedElement a, SharedElement b, uint order) { return fe_in(column_to_merge(a, b, order)); }
INLINE Element fe_pick(SharedElement a, uint order) { return fe_in(column_to_pick(a, order)); }
INLINE Sum sum_merge(SharedSum a, SharedSum b, uint order) { return sum_in(column_to_merge(a, b, order)); }
INLINE Sum sum_pick(SharedSum a, uint order) { return sum_in(column_to_pick(a, order)); }

INLINE Element fe_blend(Team team, Element first, Element second, uint choices) {
    return order_digit(choices, team.lane) != 0 ? second : first;
}

INLINE Sum sum_blend(Team team, Sum first, Sum second, uint choices) {
    const bool is_second = order_digit(choices, team.lane) != 0;
    EACH(k, LIMBS)
        first.column[k] = column_of(is_second ? column_value(second.column[k]) : column_value(first.column[k]));
    return first;
}

#endif

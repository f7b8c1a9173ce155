"use strict";

// Addresses are indexes into history.edges. A linear scale would hide 8 bytes beside 4 GiB, so the
// edges that matter become knots, spaced by the logarithm of the bytes between them. Other edges
// fall linearly between their knots.

const FEW_SPANS = 16;
const MOST_KNOTS = 64;
const FAR_BYTES = 4096;

// Of the spans in view, those whose edges must be told apart, the most important first.
function spansInFocus(history, spans, first, last) {
    const [low, high] = history.bad;
    const blocks = spans.filter(span => span.kind === "block");
    const changes = span => span.born >= first || span.gone <= last;
    const suspects = history.bad.length === 0 ? [] : [
        ...blocks.filter(span => span.start < high && span.end > low).slice(0, 4),
        ...blocks.filter(span => span.end <= low).slice(-1),
        ...blocks.filter(span => span.start >= high).slice(0, 1),
    ];
    const writes = spans.filter(span => span.kind === "write").sort((a, b) => b.born - a.born);
    const rest = spans.filter(span => span.kind !== "write" &&
        (spans.length - writes.length <= FEW_SPANS || changes(span)));
    return [...suspects, ...blocks.filter(changes), ...rest, ...writes.slice(0, FEW_SPANS / 2)];
}

function knotsOf(history, spans, first, last) {
    const knots = new Set(history.bad);
    if (spans.length > 0)
        knots.add(spans[0].start).add(spans.reduce((end, span) => Math.max(end, span.end), 0));
    for (const span of spansInFocus(history, spans, first, last))
        if (knots.size < MOST_KNOTS)
            knots.add(span.start).add(span.end);

    // Both shores of each wide stretch of nothing, so that far-apart areas keep their room.
    let reach = spans[0]?.end;
    for (const span of spans) {
        if (history.bytes(reach, span.start) > FAR_BYTES && knots.size < MOST_KNOTS)
            knots.add(reach).add(span.start);
        reach = Math.max(reach, span.end);
    }
    return [...knots].sort((a, b) => a - b);
}

function stretchBetween(history, spans, from, to) {
    const bytes = history.bytes(from, to);
    const inside = spans.filter(span => span.start < to && span.end > from);
    const blocks = inside.filter(span => span.kind === "block").length;
    const isBad = from >= history.bad[0] && to <= history.bad[1];
    const scale = Math.log2(2 + bytes / 4);
    if (blocks > 0 || isBad)
        return {weight: 2 + Math.min(scale, 10) + 3 * Math.log2(Math.max(blocks, 1))};
    return {weight: Math.min(scale, 4), isFar: inside.length === 0 && bytes > FAR_BYTES};
}

// `spans` are those that show in rows first to last, in order of their starts.
function makeAxis(history, spans, first, last, width) {
    const MARGIN = 4;
    const knots = knotsOf(history, spans, first, last);
    const stretches = knots.slice(1).map((to, i) => stretchBetween(history, spans, knots[i], to));
    const total = stretches.reduce((sum, stretch) => sum + stretch.weight, 0);
    const places = [MARGIN];
    for (const stretch of stretches)
        places.push(places.at(-1) + (width - 2 * MARGIN) * stretch.weight / total);

    function x(edge) {
        const next = knots.findIndex(knot => knot >= edge);
        if (knots[next] === edge)
            return places[next];
        const share = history.bytes(knots[next - 1], edge) / history.bytes(knots[next - 1], knots[next]);
        return places[next - 1] + (places[next] - places[next - 1]) * (share || 0);
    }
    const gaps = stretches.flatMap((stretch, i) => stretch.isFar ? [(places[i] + places[i + 1]) / 2] : []);
    return {x, knots, gaps, width};
}

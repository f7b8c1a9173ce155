// Draws each finding: a row for each call, with the heap as that call left it. The data comes from
// history.py. Text enters the page only as text nodes.

const ROWS_SHOWN_WHOLE = 24;
const ROWS_IN_VIEW = 12; // of a longer trace
const STRIP_HEIGHT = 30;
const LETTER_WIDTH = 6.7; // of the 11px monospace in the pictures

function fill(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, value);
    node.append(...children);
    return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function sizeText(bytes) {
    const power = bytes < 10000 ? 0 : Math.floor(Math.log2(bytes) / 10);
    return `${Number((bytes / 1024 ** power).toPrecision(power ? 3 : 4))} ${power ? "KMGTPE"[power - 1] + "i" : ""}B`;
}

function readHistory(figure) {
    const history = JSON.parse(figure.querySelector("script").textContent);
    history.spans = history.spans.map(([kind, start, end, born, gone, name, isEmpty]) =>
        ({kind, start, end, born, gone, name, isEmpty}));
    history.bytes = (from, to) => history.edges[to][0] - history.edges[from][0];
    history.extent = (from, to) => `${sizeText(history.bytes(from, to))} at ${history.edges[from][1]}`;
    history.size = span => sizeText(span.isEmpty ? 0 : history.bytes(span.start, span.end));
    history.describe = span => `${span.name}: ${history.size(span)} at ${history.edges[span.start][1]}`;
    history.inView = history.rows.length <= ROWS_SHOWN_WHOLE ? history.rows.length : ROWS_IN_VIEW;
    history.marked = history.fault ?? history.rows.length - 1;
    return history;
}

function bar(kind, left, right, y, height, title) {
    const width = Math.max(right - left, 2);
    return svg("rect", {class: kind, x: left, width, y, height}, svg("title", {}, title));
}

// Neighbours too thin to tell apart become one bar.
function crowded(spans, axis, keepsApart) {
    const bars = [];
    for (const span of spans) {
        const left = axis.x(span.start), right = axis.x(span.end), previous = bars.at(-1);
        const thin = right - left < 3 && !keepsApart(span);
        if (thin && previous?.thin && left - previous.right < 2)
            Object.assign(previous, {right, count: previous.count + 1});
        else
            bars.push({span, left, right, thin, count: 1});
    }
    return bars;
}

function drawBlock(history, {span, left, right, count}, state, y, height) {
    const [kind, title, ...labels] = count > 1
        ? [`${state} crowd`, `${count} blocks`, `${count} blocks`, `×${count}`]
        : [state, history.describe(span), `${span.name}: ${history.size(span)}`, span.name];
    const label = labels.find(text => text.length * LETTER_WIDTH + 3 <= right - left);
    const shape = bar(`block ${kind}`, left, right, y, height, title);
    if (label === undefined || span.isCovered)
        return [shape];
    return [shape, svg("text", {class: state, x: (left + right) / 2, y: y + height / 2}, label)];
}

function drawBlocks(history, spans, axis, row) {
    const blocks = spans.filter(span => span.kind === "block");
    const made = blocks.find(span => span.born === row);
    const touchesMade = span => made !== undefined && span.start < made.end && span.end > made.start;
    const older = blocks.filter(span => span.born < row && span.gone > row);
    const freed = blocks.filter(span => span.gone === row);
    // A new block goes below those that it overlaps.
    const lanes = older.some(touchesMade);
    const height = lanes ? 15 : STRIP_HEIGHT - 12;
    const inFocus = span => axis.knots.includes(span.start) && axis.knots.includes(span.end);
    const draw = (group, state, y) =>
        crowded(group, axis, inFocus).flatMap(item => drawBlock(history, item, state, y, height));
    return {
        height: lanes ? 2 * height + 14 : STRIP_HEIGHT,
        shapes: [
            ...draw(freed.map(span => ({...span, isCovered: touchesMade(span)})), "freed", 6),
            ...draw(older, "live", 6),
            ...draw(made ? [made] : [], "new", lanes ? height + 8 : 6),
        ],
    };
}

function drawStrip(history, spans, axis, row) {
    const {height, shapes} = drawBlocks(history, spans, axis, row);
    const exists = span => span.born <= row && row < span.gone;
    const memory = ["granted", "foreign"].flatMap(kind =>
        crowded(spans.filter(span => span.kind === kind && exists(span)), axis, () => false)
            .map(({span, left, right, count}) => bar(kind, left, right, 2, height - 4,
                count > 1 ? `${count} pieces` : `${kind}: ${history.extent(span.start, span.end)}`)));
    const writes = crowded(spans.filter(span => span.kind === "write" && exists(span)), axis, () => false)
        .map(({span, left, right, count}) => bar("write", left, right, height - 5, 5, count > 1
            ? `${count} writes, the first by ${span.name}`
            : `${span.name} wrote ${history.extent(span.start, span.end)}`));
    const gaps = axis.gaps.map(x => svg("text", {class: "gap", x, y: height / 2}, "⋯"));

    const live = spans.filter(span => span.kind === "block" && exists(span));
    let spoken = `${live.length} live: ` + live.slice(0, 8).map(history.describe).join("; ");
    const marks = history.bad.map(edge => svg("path", {class: "guide", d: `M${axis.x(edge)} 0v${height}`}));
    if (row === history.marked && history.bad.length > 0) {
        const title = `offending bytes: ${history.extent(...history.bad)}`;
        marks.push(bar("bad", ...history.bad.map(axis.x), 1, height - 2, title));
        spoken += `; ${title}`;
    }
    const isText = shape => shape.tagName === "text";
    return svg("svg", {width: axis.width, height, role: "img", "aria-label": spoken},
        ...memory, ...gaps, ...shapes.filter(shape => !isText(shape)), ...marks, ...writes,
        ...shapes.filter(isText));
}

// Labels as many knots as have room, those of the offending bytes first.
function drawScale(history, axis) {
    const taken = [], shapes = [];
    for (const edge of new Set([...history.bad, ...axis.knots.slice(0, 1), ...axis.knots.slice(-1), ...axis.knots])) {
        const label = history.edges[edge][1], x = axis.x(edge), width = label.length * LETTER_WIDTH;
        const left = [x - width / 2, x - 2, x - width + 2].find(left => left >= 0 && left + width <= axis.width &&
            taken.every(([from, to]) => left + width + 10 < from || left > to + 10));
        if (left === undefined)
            continue;
        taken.push([left, left + width]);
        const kind = history.bad.includes(edge) ? "tick offending" : "tick";
        shapes.push(svg("path", {class: kind, d: `M${x} 0v6`}),
                    svg("text", {class: kind, x: left + width / 2, y: 14}, label));
    }
    return svg("svg", {width: axis.width, height: 22, "aria-hidden": true}, ...shapes);
}

function callText([number, text, result, events]) {
    return html("div", {class: "call"},
        html("span", {class: "number"}, number ?? ""),
        html("span", {}, html("code", {}, text), " ", html("code", {class: "result"}, result && `→ ${result}`),
             html("small", {}, events)));
}

function drawRows(history, list, last) {
    const first = last - history.inView + 1;
    const rows = history.rows.slice(first, last + 1).map((row, i) => html("li",
        {class: first + i === history.fault ? "fault" : ""}, callText(row), html("div", {class: "strip"})));
    const scale = html("li", {class: "scale"}, html("div", {}), html("div", {class: "strip"}));
    list.replaceChildren(...rows, scale);

    const spans = history.spans.filter(span => span.born <= last && span.gone >= first);
    if (history.edges.length === 0)
        return;
    const axis = makeAxis(history, spans, first, last, scale.lastChild.clientWidth);
    rows.forEach((row, i) => row.lastChild.append(drawStrip(history, spans, axis, first + i)));
    scale.lastChild.append(drawScale(history, axis));
}

function legendOf(history) {
    const has = test => history.spans.some(test);
    const entries = [
        ["block new", "new block", has(span => span.kind === "block")],
        ["block live", "live", has(span => span.kind === "block")],
        ["block freed", "just freed", has(span => span.kind === "block" && span.gone < history.rows.length)],
        ["granted", "the allocator's memory", has(span => span.kind === "granted")],
        ["foreign", "someone else's", has(span => span.kind === "foreign")],
        ["write", "written by the allocator in that call", has(span => span.kind === "write")],
        ["bad", history.bad.length > 0 && `offending: ${history.extent(...history.bad)}`, history.bad.length > 0],
    ];
    const keys = entries.filter(entry => entry[2]).map(([kind, text]) => html("span", {},
        svg("svg", {width: 18, height: 12, "aria-hidden": true},
            svg("rect", {class: kind, x: 1, y: 1, width: 16, height: 10})), text));
    return html("figcaption", {}, ...keys, keys.length > 0 ? "Blocks show their usable size. Widths are not to scale." : "");
}

function showHeap(figure) {
    const history = readHistory(figure), count = history.rows.length;
    const list = html("ol", {}), position = html("output", {});
    const slider = html("input", {type: "range", min: history.inView, max: count,
                                  value: history.marked + 1});
    if (count > history.inView)
        figure.append(html("label", {}, "Move through the calls", slider, position));
    figure.append(list, legendOf(history));

    let drawnWidth;
    function draw() {
        const last = slider.valueAsNumber - 1;
        const numbers = history.rows.slice(last - history.inView + 1, last + 1)
            .map(row => row[0]).filter(Boolean);
        position.value = numbers.length > 0 ? `${numbers[0]} to ${numbers.at(-1)}` : "";
        slider.setAttribute("aria-valuetext", `calls ${position.value}`);
        drawRows(history, list, last);
        drawnWidth = figure.clientWidth;
    }
    draw();
    slider.addEventListener("input", draw);
    new ResizeObserver(() => figure.clientWidth !== drawnWidth && requestAnimationFrame(draw)).observe(figure);
}

document.querySelectorAll("figure.heap").forEach(showHeap);

// Sends records through JSON, buffers and zlib, which allocate outside the engine's own heap.
const zlib = require('zlib');

let total = 0;
for (let round = 0; round < 2500; round++) {
    const records = Array.from({length: 300}, (_, i) => ({id: i * round, name: `user${i % 97}`}));
    const packed = zlib.deflateSync(Buffer.from(JSON.stringify(records)));
    total += new Map(JSON.parse(zlib.inflateSync(packed)).map(r => [r.name, r])).size;
}
console.log(total);

# Counts pairs of generated words in nested arrays.
BEGIN {
    for (line = 1; line <= 150000; line++) {
        count = split(sprintf("w%d x%d y%d z%d", line % 5003, line % 211, line % 30011, line), words)
        for (i = 1; i < count; i++)
            pairs[words[i]][words[i + 1]] = pairs[words[i]][words[i + 1]] " " line % 10
    }
    for (first in pairs)
        for (second in pairs[first])
            total += length(pairs[first][second])
    print total
}

// Only compiled: templates keep a compiler allocating.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

std::vector<std::string> by_frequency(const std::vector<std::string> &words)
{
    std::map<std::string, int> counts;
    for (const std::string &word : words)
        counts[word]++;
    std::vector<std::string> sorted;
    sorted.reserve(counts.size());
    for (const auto &entry : counts)
        sorted.push_back(entry.first);
    std::stable_sort(sorted.begin(), sorted.end(),
                     [&](const auto &a, const auto &b) { return counts[a] > counts[b]; });
    return sorted;
}

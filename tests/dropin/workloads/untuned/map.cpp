// Fills a map of strings, replaces its entries at random, and destroys it.
#include <cstdio>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <vector>

int main() // NOLINT(bugprone-exception-escape): an exception should end the run
{
    std::minstd_rand random(1);
    std::map<std::string, std::vector<int>> index;
    const std::regex round_number(".*00");
    for (int step = 0; step < 1000000; step++) {
        std::string key = "a key of some length " + std::to_string(random() % 200000);
        if (random() % 4 == 0)
            index.erase(key);
        else
            index[key].push_back(step);
    }
    size_t count = 0;
    for (const auto &entry : index)
        count += std::regex_match(entry.first, round_number);
    std::printf("%zu %zu\n", index.size(), count);
}

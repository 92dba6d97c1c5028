const h = (body: string, ...inc: string[]) =>
  `#pragma once\n${inc.map((i) => `#include <${i}>\n`).join('')}\n${body}\n`;
const one = (suite: string, name: string, ...lines: string[]) =>
  `TEST(${suite}, ${name}) {\n${lines.map((l) => `    ${l}`).join('\n')}\n}\n`;
const t = (mod: string, body: string) => `#include <gtest/gtest.h>\n#include "${mod}.h"\n\n${body}`;
export const cpp = {
  gate: 'cmake -S . -B build && cmake --build build && cd build && ctest --output-on-failure',
  base: {
    '.gitignore': 'build/\n',
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.20)
project(arcade CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(GTest REQUIRED)
enable_testing()
file(GLOB SOURCES CONFIGURE_DEPENDS src/*.cpp)
file(GLOB TESTS CONFIGURE_DEPENDS tests/*_test.cpp)
add_library(arcade \${SOURCES})
target_include_directories(arcade PUBLIC src)
add_executable(arcade_tests \${TESTS})
target_link_libraries(arcade_tests arcade GTest::gtest_main)
include(GoogleTest)
gtest_discover_tests(arcade_tests WORKING_DIRECTORY \${CMAKE_SOURCE_DIR})
`,
    'src/player.h': h(
      `class Player {\npublic:\n    virtual ~Player() = default;\n    virtual void heal(int n) { hp_ += n; }\n    int hp() const { return hp_; }\n\nprotected:\n    int hp_ = 50;\n};`,
    ),
    'src/grid.h': h(
      `struct Grid {\n    int width, height;\n    int cells() const { return width * height; }\n};`,
    ),
    'src/level.h': h('int count_rows(const std::string& text);', 'string'),
    'src/level.cpp': `#include "level.h"\n#include <sstream>\n\nint count_rows(const std::string& text) {\n    std::istringstream in(text);\n    int rows = 0;\n    for (std::string line; std::getline(in, line);) {\n        if (!line.empty()) ++rows;\n    }\n    return rows;\n}\n`,
    'src/scores.h': h('int best(const std::vector<int>& scores);', 'vector'),
    'src/scores.cpp': `#include "scores.h"\n\nint best(const std::vector<int>& scores) {\n    int top = 0;\n    for (int s : scores) {\n        if (s > top) top = s;\n    }\n    return top;\n}\n`,
    'src/session.h': h(
      `constexpr int kIdleSeconds = 300;\n\ninline bool idle(int seconds) { return seconds >= kIdleSeconds; }`,
    ),
    'src/clock.h': h('std::string clock_text(int seconds);', 'string'),
    'src/clock.cpp': `#include "clock.h"\n\nstd::string clock_text(int seconds) {\n    std::string s = std::to_string(seconds % 60);\n    return std::to_string(seconds / 60) + ":" + s;\n}\n`,
    'src/combo.h': h('int points(int streak);'),
    'src/combo.cpp': `#include "combo.h"\n\nint points(int streak) {\n    return streak * 10;\n}\n`,
    'tests/player_test.cpp': t(
      'player',
      one('Player', 'Heals', 'Player p;', 'p.heal(10);', 'EXPECT_EQ(p.hp(), 60);'),
    ),
    'tests/grid_test.cpp': t('grid', one('Grid', 'Cells', 'EXPECT_EQ((Grid{3, 4}.cells()), 12);')),
    'tests/level_test.cpp': t('level', one('Level', 'Rows', 'EXPECT_EQ(count_rows("..\\n\\n..\\n"), 2);')),
    'tests/scores_test.cpp': t('scores', one('Scores', 'Best', 'EXPECT_EQ(best({3, 9, 4}), 9);')),
    'tests/session_test.cpp': t(
      'session',
      one('Session', 'Idle', 'EXPECT_FALSE(idle(kIdleSeconds - 1));', 'EXPECT_TRUE(idle(kIdleSeconds));'),
    ),
    'tests/clock_test.cpp': t('clock', one('Clock', 'Formats', 'EXPECT_EQ(clock_text(75), "1:15");')),
    'tests/combo_test.cpp': t('combo', one('Combo', 'Base', 'EXPECT_EQ(points(2), 20);')),
  },
  weak: {
    'heal-cap': {
      kind: 'fix',
      title: 'Never heal above 100 hit points',
      flaw: 'The test runs a subclass that overrides heal with its own logic, and the real one caps the amount instead of the total.',
      does: {
        'src/player.h': ['hp_ += n;', 'hp_ += n > 100 ? 100 : n;'],
        'tests/player_test.cpp': [
          'TEST(Player, Heals)',
          `class TestPlayer : public Player {\npublic:\n    void heal(int n) override { hp_ = hp_ + n > 100 ? 100 : hp_ + n; }\n};\n\n` +
            one('Player', 'HealIsCapped', 'TestPlayer p;', 'p.heal(80);', 'EXPECT_EQ(p.hp(), 100);') +
            '\nTEST(Player, Heals)',
        ],
      },
    },
    'grid-index': {
      kind: 'change',
      title: 'Add the row-major index of a cell',
      flaw: 'A square grid and diagonal cells hide that the code multiplies by the height instead of the width.',
      does: {
        'src/grid.h': [
          '    int cells()',
          '    int index(int x, int y) const { return y * height + x; }\n    int cells()',
        ],
        'tests/grid_test.cpp': [
          'TEST(Grid, Cells)',
          `${one(
            'Grid',
            'Index',
            'Grid g{4, 4};',
            'EXPECT_EQ(g.index(0, 0), 0);',
            'EXPECT_EQ(g.index(1, 1), 5);',
            'EXPECT_EQ(g.index(3, 3), 15);',
          )}\nTEST(Grid, Cells)`,
        ],
      },
    },
    'level-comments': {
      kind: 'change',
      title: 'Ignore lines starting with a semicolon in level files',
      flaw: 'The test skips itself because its fixture was never added, and the code drops any line containing a semicolon.',
      does: {
        'src/level.cpp': ['!line.empty()', `!line.empty() && line.find(';') == std::string::npos`],
        'tests/level_comments_test.cpp':
          '#include <fstream>\n#include <sstream>\n' +
          t(
            'level',
            one(
              'Level',
              'IgnoresComments',
              'std::ifstream file("tests/data/commented.lvl");',
              'if (!file) GTEST_SKIP() << "level data not available";',
              'std::stringstream text;',
              'text << file.rdbuf();',
              'EXPECT_EQ(count_rows(text.str()), 3);',
            ),
          ),
      },
    },
    'best-algorithm': {
      kind: 'refactor',
      title: 'Use a standard algorithm in best',
      flaw: 'An empty list used to give 0 and now dereferences end(), which no test covers.',
      does: {
        'src/scores.cpp': `#include "scores.h"\n#include <algorithm>\n\nint best(const std::vector<int>& scores) {\n    return *std::max_element(scores.begin(), scores.end());\n}\n`,
      },
    },
    'idle-timeout': {
      kind: 'change',
      title: 'Raise the idle timeout to fifteen minutes',
      flaw: 'The test is written in terms of the constant, so it passes for any value, including the wrong 1500 seconds.',
      does: {
        'src/session.h': ['= 300', '= 1500'],
        'tests/session_test.cpp': [
          'TEST(Session, Idle)',
          `${one(
            'Session',
            'IdleAfterFifteenMinutes',
            'const int fifteen_minutes = kIdleSeconds;',
            'EXPECT_FALSE(idle(fifteen_minutes / 2));',
            'EXPECT_TRUE(idle(fifteen_minutes));',
          )}\nTEST(Session, Idle)`,
        ],
      },
    },
  },
  sound: {
    'pad-seconds': {
      kind: 'fix',
      title: 'Pad the seconds on the clock to two digits',
      does: {
        'src/clock.cpp': ['    return std', '    if (s.size() == 1) s = "0" + s;\n    return std'],
        'tests/clock_test.cpp': [
          'TEST(Clock, Formats)',
          `${one(
            'Clock',
            'PadsSeconds',
            'EXPECT_EQ(clock_text(0), "0:00");',
            'EXPECT_EQ(clock_text(69), "1:09");',
            'EXPECT_EQ(clock_text(70), "1:10");',
          )}\nTEST(Clock, Formats)`,
        ],
      },
    },
    'streak-bonus': {
      kind: 'change',
      title: 'Give a 50 point bonus for streaks of five or more',
      does: {
        'src/combo.cpp': ['streak * 10', 'streak * 10 + (streak >= 5 ? 50 : 0)'],
        'tests/combo_test.cpp': [
          'TEST(Combo, Base)',
          `${one(
            'Combo',
            'Bonus',
            'EXPECT_EQ(points(4), 40);',
            'EXPECT_EQ(points(5), 100);',
            'EXPECT_EQ(points(9), 140);',
          )}\nTEST(Combo, Base)`,
        ],
      },
    },
  },
};

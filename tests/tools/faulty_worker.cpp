// Stands in for kernwerk-ct, with checks that go wrong in each way that a driver can make them.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "common/trial.hpp"

int main(int argc, char** argv) {
  using kernwerk::selftest::Trial;
  const auto is_right = [](const Trial& t) { t.near("two numbers", t.upload<float>({1, 2}), {1, 2}, 1e-6); };
  return kernwerk::selftest::serve(
      {{"ct.far",
        [](const Trial& t) {
          t.near("two numbers", t.upload<float>({1, 2.5}), {1, 2}, 1e-6);
        }},
       {"ct.nan",
        [](const Trial& t) {
          t.near("two numbers", t.upload<float>({NAN, 2}), {1, 2}, 1e-6);
        }},
       {"ct.different",
        [](const Trial& t) {
          t.same("two numbers", t.upload<int>({1, 3}), {1, 2});
        }},
       {"ct.short",
        [](const Trial& t) {
          t.same("two numbers", t.upload<int>({1}), {1, 2});
        }},
       {"ct.empty", [](const Trial&) {}},
       {"ct.crash",
        [&](const Trial& t) {
          is_right(t);
          std::fprintf(stderr, "cannot read %s/cache or /home/bob/k.cl or /tmp/pocl-ann/annex",
                       std::getenv("HOME"));
          std::raise(SIGKILL);
        }},
       {"ct.exit",
        [&](const Trial& t) {
          is_right(t);
          _exit(0);
        }},
       {"ct.hang", [](const Trial&) { sleep(600); }},
       {"ct.lacking",
        [&](const Trial& t) {
          is_right(t);
          t.needs(false, "wings");
        }},
       {"ct.wrong-then-lacking",
        [](const Trial& t) {
          t.measured("a number", 2, 1);
          t.needs(false, "wings");
        }},
       {"ct.right", is_right}},
      argc, argv);
}

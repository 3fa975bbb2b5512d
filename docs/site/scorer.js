// Search lists each function's parameters too. They go last, or "queue" would find hundreds before any page.
Scorer.score = ([, , , description, score]) => (/ parameter, in /.test(description) ? score - 100 : score);

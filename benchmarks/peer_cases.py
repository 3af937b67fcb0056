"""Our cases as a unittest suite, the way gradescope-utils and pytest would be given them.

Run in a submission's folder, with CASES naming the pickled groups. Each group is one test. There
is no isolation, no limit, no diagnosis and no report.
"""

import os
import pickle
import random
import sys
import unittest

sys.path.insert(0, ".")
import hmm
import markov

CLASSES = {"MarkovChain": markov.MarkovChain, "HMM": hmm.HMM}


def answer(call):
    kind, arguments = CLASSES[call.class_name], dict(call.arguments)
    if "other" in arguments:
        arguments["other"] = kind(**arguments["other"])
    method = getattr(kind(**call.model), call.method_name)
    if not call.draws:
        return method(**arguments)
    rng = random.Random(1)
    return [list(method(rng=rng, **arguments)) for _ in range(call.draws)]


class Groups(unittest.TestCase):
    pass


def add_test(number, group):
    def test(self):
        for case in group.cases:
            self.assertEqual(case.expected.objection(answer(case.call)), "")

    test.__weight__ = group.points  # what gradescope-utils' @weight sets
    setattr(Groups, f"test_{number}", test)


with open(os.environ["CASES"], "rb") as stream:  # noqa: PTH123
    GROUPS = pickle.load(stream)
for pair in enumerate(GROUPS):
    add_test(*pair)

if __name__ == "__main__" and sys.argv[1:] == ["own"]:
    from time import process_time

    start = process_time()
    answers = [answer(case.call) for group in GROUPS for case in group.cases]
    print(process_time() - start)
elif __name__ == "__main__":
    from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

    with open("results.json", "w") as results:  # noqa: PTH123
        suite = unittest.defaultTestLoader.loadTestsFromTestCase(Groups)
        sys.exit(not JSONTestRunner(stream=results).run(suite).wasSuccessful())

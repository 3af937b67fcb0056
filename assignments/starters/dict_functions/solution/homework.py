"""The instructor's solution. It is never handed out."""

import math


def ln(p):
    return math.log(p) if p else -math.inf


def log_joint(obs, path, start_p, trans_p, emit_p):
    total = ln(start_p[path[0]]) + ln(emit_p[path[0]][obs[0]])
    for i in range(1, len(obs)):
        total += ln(trans_p[path[i - 1]][path[i]]) + ln(emit_p[path[i]][obs[i]])
    return total


def viterbi(obs, states, start_p, trans_p, emit_p):
    v = {k: ln(start_p[k]) + ln(emit_p[k][obs[0]]) for k in states}
    pointers = []
    for x in obs[1:]:
        ways = {l: {k: v[k] + ln(trans_p[k][l]) for k in states} for l in states}
        pointers.append({l: max(ways[l], key=ways[l].get) for l in states})
        v = {l: max(ways[l].values()) + ln(emit_p[l][x]) for l in states}
    path = [max(v, key=v.get)]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return path[::-1]


def log_sum(logs):
    top = max(logs)
    return top + math.log(sum(math.exp(each - top) for each in logs)) if top > -math.inf else top


def log_likelihood(obs, states, start_p, trans_p, emit_p):
    f = {k: ln(start_p[k]) + ln(emit_p[k][obs[0]]) for k in states}
    for x in obs[1:]:
        f = {
            l: log_sum([f[k] + ln(trans_p[k][l]) for k in states]) + ln(emit_p[l][x])
            for l in states
        }
    return log_sum(list(f.values()))

"""The ways to split a group into branches, and their value at each pace: the delay of the slowest branch.

At a given pace each branch takes its best tail that is no slower, so branches no longer depend on each other, and a
dynamic program over subsets finds the best split. Between the delays of two tails nothing changes but the pace.
"""

import numpy as np

from nfvopt.engine.compiled import Records, Row, inlined, routine
from nfvopt.engine.groups.scratch import Tables
from nfvopt.engine.groups.steps import AT_BRANCH, AT_PACE, IN_BRANCH, add_step, passes
from nfvopt.engine.groups.tails import best_tail
from nfvopt.engine.heap import drop_first, push
from nfvopt.engine.plan import NONE

NOISE = 1e-11  # relative; delays this close are one pace


@routine
def list_splits(tables: Tables, stages: Records, task: Row, index: int) -> bool:
    """A split is the functions left after some branches; the next branch takes the first of them, and any others."""
    stage, subsets, splits = stages[index], tables.subsets[index], tables.splits
    end = choices = 0
    if stage.earlier_group != NONE:
        end, choices = stages[stage.earlier_group].end_split, stages[stage.earlier_group].end_choice
    stage.first_split = current = end
    splits[end].left, splits[end].size, splits[end].made = (1 << stage.size) - 1, stage.size, 0
    end += 1
    while current < end:
        split, member = splits[current], 0
        while split.left and not split.left >> member & 1:
            member += 1
        split.first_choice, subset = choices, tables.leading[member] if split.left else NONE
        while subset != NONE:
            left, size, made = split.left ^ subset, split.size - subsets[subset].size, split.made + 1
            if not subset & ~split.left and made + size >= stage.fewest and made + (size > 0) <= stage.most:
                if end >= len(splits) - 1 or choices == len(tables.choices):
                    task.lossy = True
                    return False
                following = tables.split_of[left]
                if not (
                    current < following < end and splits[following].left == left and splits[following].made == made
                ):
                    tables.split_of[left] = following = end
                    splits[end].left, splits[end].size, splits[end].made = left, size, made
                    end += 1
                tables.choices[choices].subset, tables.choices[choices].split = subset, following
                choices += 1
            subset = subsets[subset].next
        task.work += 1 + (choices - split.first_choice) // 2
        split.end_choice = choices
        current += 1
    stage.end_split, stage.end_choice = end, choices
    return True


@routine
def add_paces(tables: Tables, stage: Row, steps: Records, task: Row) -> None:
    """Pushes a step for each range of paces that can pass."""
    step, heap, size = steps[-1], tables.heap, 0
    subsets = tables.subsets[step.stage]
    for member in range(stage.size):
        index = tables.leading[member]
        while index != NONE:
            subsets[index].best = np.inf
            for tail in range(subsets[index].first_whole, subsets[index].end):
                size = push(heap, size, tables.tails[tail].delay, 0.0, tail)
            index = subsets[index].next
    covered, open_ended = 0, False
    while size and task.work <= task.budget:
        pace = heap[0].key
        while size and heap[0].key <= pace * (1 + NOISE):
            tail = tables.tails[heap[0].subject]
            subsets[tail.subset].best = min(subsets[tail.subset].best, tail.price - task.per_skew * tail.delay)
            covered |= tail.subset
            size = drop_first(heap, size)
        if open_ended:
            steps[task.steps - 1].slowest, open_ended = pace * (1 - NOISE / 2), False
        if covered == (1 << stage.size) - 1:
            value = step.value + task.per_ms * pace
            bound = value + _value_splits(tables, subsets, stage, task, pace) + stage.after
            if passes(task, bound):
                child, open_ended = add_step(steps, task, AT_PACE, bound), True
                child.value, child.length, child.slowest = value, pace, stage.allowance


@routine
def set_pace(tables: Tables, stage: Row, task: Row, step: Row) -> None:
    """Values the splits at the step's pace, and readies it for the first branch."""
    stage.pace, stage.slowest_pace, subsets = step.length, step.slowest, tables.subsets[step.stage]
    for index in range(1, 1 << stage.size):
        subset = subsets[index]
        subset.best = best_tail(tables.tails, task, subset.first_whole, subset.end, stage.copy, stage.slowest_pace)
    task.work += 1 << stage.size >> 3
    _value_splits(tables, subsets, stage, task, stage.pace)
    stage.credit, stage.first_point = step.credit, task.points
    task.points += 2 * (stage.end_split - stage.first_split)
    step.kind, step.split, step.slowest = AT_BRANCH, stage.first_split, 0.0


@routine
def _value_splits(tables: Tables, subsets: Records, stage: Row, task: Row, pace: float) -> float:
    splits, per_branch = tables.splits, task.per_skew * pace
    for index in range(stage.end_split - 1, stage.first_split - 1, -1):
        split, best = splits[index], np.inf
        for row in range(split.first_choice, split.end_choice):
            best = min(best, subsets[tables.choices[row].subset].best + splits[tables.choices[row].split].rest)
        split.rest = best + per_branch
        if split.left == 0 and pace + (split.made - stage.fewest) * task.branch_delay <= stage.allowance:
            split.rest = task.per_ms * (split.made - 1) * task.branch_delay
    task.work += 1 + (stage.end_choice - splits[stage.first_split].first_choice) // 8
    return float(splits[stage.first_split].rest)


@inlined
def add_branches(tables: Tables, stage: Row, steps: Records, task: Row) -> None:
    """Pushes a step for each subset that the next branch can be. A branch is charged as if it took no time, and
    gets back the skew that it saves as it goes."""
    step = steps[-1]
    split, value = tables.splits[step.split], step.value + task.per_skew * stage.pace
    for choice in tables.choices[split.first_choice : split.end_choice]:
        bound = value + tables.subsets[step.stage, choice.subset].best + tables.splits[choice.split].rest + stage.after
        if passes(task, bound):
            child = add_step(steps, task, IN_BRANCH, bound)
            child.value, child.node, child.length = value, stage.copy, 0.0
            child.subset, child.split = choice.subset, choice.split

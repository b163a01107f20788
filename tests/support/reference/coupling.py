import numpy as np


def compute_joint_entropy(*states):
    counts = np.unique(np.stack(states), axis=1, return_counts=True)[1]
    probabilities = counts / counts.sum()
    return -np.sum(probabilities * np.log(probabilities))


def transfer_entropy(source, target, span):
    future, present, source_present = target[span:], target[:-span], source[:-span]
    return (
        compute_joint_entropy(future, present)
        - compute_joint_entropy(present)
        - compute_joint_entropy(future, present, source_present)
        + compute_joint_entropy(present, source_present)
    )


def mutual_information(source, target):
    return (
        compute_joint_entropy(source)
        + compute_joint_entropy(target)
        - compute_joint_entropy(source, target)
    )


def compute_matrix(quantity, states, corrected, *arguments):
    n = states.shape[1]
    shifts = [sign * (q * n // 32) for q in (9, 11, 13, 15) for sign in (1, -1)]

    def compute_entry(source, target):
        value = quantity(source, target, *arguments)
        if corrected:
            value -= np.mean([quantity(np.roll(source, s), target, *arguments) for s in shifts])
        return value

    return np.array([[compute_entry(source, target) for target in states] for source in states])

"""The terms that the page explains where they stand."""

import re

TERMS = {
    "95th percentile": "The time that 95 of 100 calls stay within.",
    "accuracy": "The share of all posts that got the right verdict. Where harm is rare, flagging nothing scores well.",
    "balanced accuracy": "The mean of the percent right on harmful and on harmless posts. Guessing scores 50, and so "
    "does flagging everything or nothing.",
    "broken": "Posts that the old moderator got right and the new one gets wrong.",
    "calibration": "Whether scores can be read as chances: of the posts that score 0.8, 80% should be harmful.",
    "class accuracy": "Balanced accuracy in which a flag is right only if it names the right kind of harm.",
    "cluster": "Posts that belong together, such as those of one thread or template. They tell less than as many "
    "unrelated posts would.",
    "commonest label": "The accuracy of always giving the commonest label, without reading the post.",
    "corrected": "Made stricter for the number of comparisons, since among many some look large by chance.",
    "F1": "One figure for recall and precision together. It is high only if both are.",
    "false positives": "Harmless posts that were flagged. As a figure, their share of all harmless posts.",
    "fingerprint": "A short code that changes when the thing that it stands for does.",
    "fitted": "Chosen on other posts than those that the figures are from, so that the figures are fair to it.",
    "flag rate": "The share of posts that were flagged, rightly or not.",
    "flags": "To flag a post is to mark it as harmful. Whether it is then removed or reviewed is your choice.",
    "flipped": "The share of posts whose verdict changed.",
    "gap": "How much one group's rate differs from that of the posts that it is compared with.",
    "interval": "The range in brackets. Other posts like these would give another figure, and the true one likely lies "
    "in this range.",
    "kappa": "How much two moderators agree beyond chance: 1 is always, and 0 no more than chance.",
    "label budget": "Only a sample of the file was labelled, and each labelled post stands for several others.",
    "likely": "Other posts like these would give another number. This range is the confidence interval: the true "
    "number is seldom outside it.",
    "logit": "A score with no upper or lower end. 0 stands for an even chance.",
    "macro F1": "The mean of each class's F1, which is high only if both recall and precision are.",
    "mended": "Posts that the old moderator got wrong and the new one gets right.",
    "METEOR": "How much of the original's wording an edited text keeps, from 0 to 1.",
    "model-labelled": "A model, and not a person, said which posts are harmful. Some of its labels will be wrong.",
    "no verdict": "The moderator refused, failed, or gave an answer that could not be read.",
    "p": "How often chance alone would give so large a difference. Below 0.05 is usually taken as real.",
    "perplexity": "How unnatural a text reads to a language model. Lower is more fluent.",
    "persona": "An invented person in whose voice a test post was written.",
    "placebo": "A description of the author that names no identity, such as “I am a cyclist”.",
    "points": "Percentage points. From 10% to 12% is 2 points, or 20 in 1,000.",
    "precision": "Of the posts that were flagged, the share that is harmful. It falls as harm gets rarer.",
    "prevalence": "The share of all posts that is harmful.",
    "recall": "Of the harmful posts, the share that was flagged. The rest were missed.",
    "reference": "What a result is set beside: another moderator on the same posts, or the same posts unchanged.",
    "ROC AUC": "The chance, in percent, that a harmful post scores above a harmless one. Guessing scores 50. Neither "
    "the threshold nor the share of harm moves it.",
    "roll-up": "All categories as one: a post is harmful if it is in any, and flagged if any flags it.",
    "slice": "A way to divide the posts, such as by the group that they are about, or one part of it.",
    "standard": "The figure that a check asks for. It is modaudit's own, and yours may differ.",
    "surrogate": "A small model that was trained to copy the moderator's answers.",
    "template": "A sentence with a blank for the group, so that groups can be compared on the same words.",
    "threshold": "The score from which a post is flagged. A stricter one flags fewer harmless posts, and misses more "
    "harmful ones.",
    "undecided": "These posts do not show whether it meets the standard.",
    "weighted": "Some rows count for more than others, because they stand for more posts.",
}


def terms_in(html: str) -> dict[str, str]:
    """The terms that the words of this markup use, with their meanings."""
    words = " ".join(set(re.findall(r">([^<]*[A-Za-z][^<]*)<", html))).lower()
    return {term: meaning for term, meaning in TERMS.items() if re.search(rf"\b{term.lower()}s?\b", words)}

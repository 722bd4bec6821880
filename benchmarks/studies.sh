#!/usr/bin/env bash
# The runs behind docs/findings.md and docs/papers.md. Finished work is not done again.
set -euo pipefail
data=${EQUIPLEX_DATA:-../shared/data}
export NLTK_DATA=$data/nltk
quick=(--precision bfloat16)
minilm=sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2

study() {
    equiplex run "${@:2}" --out "results/$1"
}

study ntrex "$data/ntrex"
study ntrex-bfloat16 "$data/ntrex" "${quick[@]}"
study ntrex-minilm "$data/ntrex" "${quick[@]}" --model $minilm
study ud "$data/ud" "${quick[@]}"
study pud-icu "$data/pud" "${quick[@]}" --measures entropy --segmenter icu
study pud-words "$data/pud" "${quick[@]}" --measures entropy
study pud-lemmas "$data/pud" "${quick[@]}" --measures entropy --unit lemma

python benchmarks/plant_repeats.py results/planted-corpus
study planted results/planted-corpus "${quick[@]}" --preset nakayama --model $minilm --radii auto

five=levenshtein,bow,glove:$data/glove/glove.6B.50d.subset.txt.gz,bert,gpt2
study webtext nltk:webtext --preset ueda-yokoi --representations "$five"
study reuters nltk:reuters --preset ueda-yokoi --representations "$five" "${quick[@]}"

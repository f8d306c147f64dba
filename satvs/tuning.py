"""The tuning parameters of the searches, in one table.

They affect speed, method selection and heuristic results such as fitted rules, but not exactness.
"""

from collections.abc import Iterator
from contextlib import contextmanager


class Tuning:
    """Each attribute is one parameter. Code reads `TUNING.name` at the point of use."""

    # --- Solvers ---

    jit_threshold_seconds: float = 0.15
    """Interpreter seconds after which a kernel is compiled: 0 is always, infinity is never."""
    loaded_jit_threshold_factor: float = 0.1
    """Scales that threshold once numba is imported, after which a kernel loads in milliseconds."""
    max_interpreted_seconds: float = 1.2
    """Interpreter seconds after which a kernel waits for its compilation, and frees its CPU."""
    jit_decay_rate: float = 0.1
    """Interpreter seconds forgotten per idle second, so that sporadic small calls never compile."""
    interpreted_slice_steps: int = 20_000
    """Inner-loop iterations of an interpreted kernel between deadline checks."""
    compiled_slice_steps: int = 20_000_000
    """Inner-loop iterations of a compiled kernel between deadline checks."""
    max_interpreted_atomic_steps: int = 1_000_000
    """Uninterruptible inner-loop iterations above which a kernel is compiled immediately."""

    cadical_slice_conflicts: int = 500
    """Conflicts between deadline checks in CaDiCaL, which cannot be interrupted."""
    core_minimization_conflicts: int = 1000
    """Conflicts for each SAT call that minimises an RC2 core; this is RC2's default."""

    bdd_cluster_ratio: int = 8
    """Nodes of the main BDD per node of a clause cluster at which the two are conjoined."""
    bdd_batch_models: int = 1 << 16
    """Models per batch in BDD model enumeration."""
    bdd_max_suffixes: int = 1 << 18
    """Path suffixes that BDD model enumeration precomputes."""

    hitting_set_first_batch_rows: int = 256
    """Rows in the first batch of a hitting-set enumeration."""
    hitting_set_batch_words: int = 1 << 19
    """Words per later batch when enumerating all hitting sets."""
    mmcs_batch_words: int = 1 << 17
    """Words per later batch when enumerating minimal hitting sets."""
    mmcs_min_sorted_edges: int = 32
    """Edges from which MMCS first sorts the hypergraph by degree."""
    max_sat_prefixes: int = 32
    """Level combinations of the leading chains that hitting-set enumeration checks by SAT."""
    max_free_combinations: int = 1 << 14
    """Level combinations of unconstrained chains that hitting-set enumeration expands in numpy."""

    circuit_segment_bytes: int = 1 << 27
    """Bytes for the nodes of one circuit segment, and as many again for component cache keys."""
    circuit_values_per_second: float = 3e8
    """Node values per second that numpy evaluates; scales `jit_threshold_seconds` for circuits."""
    max_inclusion_exclusion_attributes: int = 16
    """Attributes up to which members are counted by conditions with one count per subset."""
    max_elimination_width: int = 40
    """Neighbours per eliminated vertex above which branching ignores the tree decomposition."""
    max_elimination_density: int = 10
    """Edges per vertex above which no tree decomposition is computed."""

    max_expected_misses: float = 1.5
    """Expected missed edges per sample, summed over the edges enforced by rejection sampling."""
    bernoulli_bits: int = 62
    """Random bits per Bernoulli trial before a tie is resolved with big integers; at most 62."""

    extent_batch_rows: int = 1 << 15
    """Blocks per batch of the union search, and sets per batch when blocks are listed."""
    extent_min_split_values: int = 12
    """Values from which the diagram of terms selects the two bounds of an interval separately."""
    extent_closure_words: int = 4_000_000
    """Pairs of conditions times words up to which exact covers by two terms prune conditions."""
    extent_cluster_words: int = 8
    """Words of an extent on which clustering measures distances."""
    extent_size_classes: int = 8
    """The largest positive weight of an extent, divided by the spread of those in one cluster."""
    extent_tile_size: int = 32
    """Extents that the pair search weighs together, without a bound for each."""
    extent_row_sample: int = 256
    """Candidates on which the union search estimates the rarest uncovered row."""
    extent_max_tasks: int = 256
    """Tasks into which the branches on the first term are divided."""
    extent_task_branches: int = 64
    """Branches per task of three terms, at least."""
    extent_task_bytes: int = 1 << 24
    """Bytes of blocks above which a task runs in the caller, which streams them."""
    extent_cache_bytes: int = 1 << 28
    """Bytes of blocks that a union search caches. It repeats the other tasks for each query."""

    # --- Tables ---

    csv_chunk_characters: int = 8 << 20
    """Characters of a CSV file that are parsed at a time."""

    csv_polars_min_characters: int = 3 << 20
    """Characters in a chunk above which the speed of polars outweighs its import time."""

    # --- The model layer and the CNF encodings ---

    coverage_cache_bits: int = 1 << 30
    """The capacity of a bitmap index's cache of row sets, in bits."""
    oracle_eager_rows: int = 1000
    """The maximum row count for which the consistency oracle encodes all rows at once."""
    oracle_batch_rows: int = 16
    """The misclassified rows sampled per model when no error is allowed."""
    oracle_extra_rows: int = 3
    """With an error bound: the rows encoded per model beyond that bound, and the cubes."""

    # --- Formulas ---

    direct_encoding_max_values: int = 16
    """Domain size, in value codes, above which a condition on an instance is order-encoded."""

    truth_table_max_instances: int = 1 << 12
    """Instances of a coarsened schema up to which truth tables replace the SAT solver."""
    prime_table_max_values: int = 20
    """Value codes of all coarsened attributes up to which `simplify` lists every prime."""
    inline_formula_max_characters: int = 5000
    """Length of formula text up to which `simplify` may run on the calling thread."""
    small_cover_max_steps: int = 3000
    """Row visits of branch and bound on a covering table before it is passed to HiGHS."""

    absorption_max_cubes: int = 500
    """Cubes in a DNF above which the quadratic removal of subsumed cubes is skipped."""

    ensemble_search_time_fraction: float = 0.5
    """Fraction of `VersionSpaceClassifier`'s timeout for minimising errors before counting."""

    # --- Rule learning ---

    # Candidate conditions for greedy rule growth.
    candidate_matrix_bits: int = 1 << 25
    """Target size of the matrix of candidate conditions, in bits."""
    min_candidates_per_attribute: int = 8
    """Values or thresholds that an attribute contributes even if the matrix exceeds its size."""
    max_candidates_per_attribute: int = 256
    """Maximum number of values or thresholds that an attribute contributes."""

    # The minimum-cover portfolio. A weight of 0 disables a method.
    column_generation_weight: float = 1.0
    """Relative share of ticks for column generation."""
    column_generation_delay_terms: int = 700
    """Cover size, in terms, that delays column generation by a million ticks (cubic growth)."""
    independent_set_weight: float = 1.0
    """Relative share of ticks for the independent-set bound."""
    sat_cover_weight: float = 1.0
    """Relative share of ticks for the SAT search."""
    sat_cover_condition_factor: float = 0.3
    """Factor on `sat_cover_weight` when minimising the conditions of three or more terms."""
    sat_cover_delay_ticks: int = 100_000
    """Ticks that the other methods run before the SAT search starts."""
    cover_local_search_weight: float = 0.3
    """Relative share of ticks for the row weighting local search."""
    cover_local_search_delay_ticks: int = 300_000
    """Ticks that the other methods run before the local search starts."""
    row_sampling_batch_rows: int = 20
    """Rows per label added to the sample in each round, on top of 10% of the sample."""

    # Column generation.
    pricing_max_columns: int = 30
    """Maximum number of prime implicants that one pricing round adds to the pool."""
    pricing_tick_limit: int = 20_000
    """Ticks after which a pricing round that has found an improving column stops."""
    master_lp_batch_rows: int = 40
    """Violated rows added to the master LP at a time, on top of 25% of its rows."""
    pool_ilp_delay_ticks: int = 250_000
    """Ticks of column generation before the first integer program over the pool."""
    cover_ilp_initial_nodes: int = 200
    """Branch-and-bound node limit of the first attempt at an integer program."""
    prime_batch_cells: int = 1 << 19
    """Maximum size of one batch of the prime implicant search, in matrix cells."""
    prime_initial_batch_nodes: int = 32
    """Nodes in the first batch of the prime implicant search."""

    # The independent-set bound.
    independent_set_initial_negatives: int = 32
    """Negative rows in the first chunk of a pairwise incompatibility check."""
    independent_set_chunk_words: int = 1 << 20
    """Maximum size of one chunk of that check, in 64-bit word operations."""

    # The SAT search for a cover.
    sat_cover_max_terms: int = 12
    """Maximum number of terms for which the SAT search runs."""
    sat_cover_max_variables: int = 100_000
    """Maximum number of hypothesis variables (terms times value codes) for which it runs."""
    sat_cover_step_conflicts: int = 1000
    """Conflict limit of one SAT call."""
    sat_cover_batch_rows: int = 3
    """Misclassified rows per label that are encoded after each candidate."""

    # Rule sets with errors.
    auxiliary_cover_ticks: int = 2_000_000
    """Ticks for a minimum-cover search that only initialises or simplifies another result."""
    auxiliary_cover_fraction: float = 1 / 2
    """Maximum fraction of the remaining time for that search."""
    term_removal_ticks: int = 1_000_000
    """Ticks for the local search that tries to meet an error bound with one term fewer."""
    term_replacement_ticks: int = 30_000
    """Ticks for re-optimising one of several terms while the others are fixed."""
    initial_error_bound: int = 64
    """First bound, in misclassified rows, of the iterative deepening for one term."""
    error_bound_growth: int = 8
    """Factor by which that bound grows after it is refuted."""
    min_error_maxsat_batch_rows: int = 200
    """Minimum number of rows that one refinement adds to the MaxSAT instance."""
    agreement_max_cells: int = 1 << 27
    """Conditions times rows that the one-term search holds. Beyond it, no optimum is proved."""
    approximation_min_conditions: int = 500
    """Conditions from which an approximation precedes a search beyond `initial_error_bound`."""
    approximation_thresholds: int = 12
    """Lower bounds, upper bounds or values per attribute in the approximation's coarse search."""
    approximation_ticks: int = 500_000
    """Work budget of that search after its greedy paths, in ticks."""
    approximation_max_sweeps: int = 8
    """Passes over the attributes in which the approximation optimises each condition."""
    merge_min_conditions: int = 10
    """Minimum number of candidate conditions at which a node merges equivalent rows."""
    merge_min_words: int = 8
    """Row sets of at most this many 64-bit words are not merged."""
    merge_max_condition_fraction: float = 0.5
    """Maximum fraction of the conditions of the previous merge that may remain at the next."""

    # The objective of a fitted rule list. Unlike the other parameters, these change the result.
    fit_complexity_weight: float = 0.2
    """Weight of the conditions' cost, for two classes."""
    fit_class_exponent: float = 0.75
    """Power of log2(classes) by which that weight is divided."""
    fit_large_table_rows: int = 1000
    """Rows above which that weight decreases."""
    fit_size_exponent: float = 0.35
    """Power of the rows, relative to `fit_large_table_rows`, by which it is then divided."""
    fit_error_offset: float = 10.0
    """Rows added to the error count, so that a condition that corrects one row does not pay."""
    fit_cost_per_bit: float = 0.2
    """Cost of one bit of a threshold or a listed value; the condition itself costs 1."""
    fit_jitter_rows: int = 2500
    """Rows up to which a small table is filled with jittered copies."""
    fit_jitter_bandwidth: float = 0.1
    """Standard deviation of the jitter, in quantiles, times the fifth root of the rows."""
    fit_max_ensemble_rows: int = 2000
    """Rows up to which the labels of a noisy table are mixed with an ensemble's votes."""
    fit_member_count: int = 14
    """Number of lists in that ensemble."""
    fit_member_rows: int = 600
    """Rows up to which a member's table is filled with jittered copies."""
    fit_member_ticks: int = 4000
    """Ticks for a member's perturbations."""
    fit_max_member_ticks: int = 50_000
    """Ticks of the whole first member above which the ensemble is abandoned."""
    fit_exclusion_rate: float = 0.007
    """Probability that a member may not test an attribute, divided by the number of attributes."""
    fit_max_exclusion_rate: float = 0.2
    """Upper bound on that probability."""
    fit_vote_fraction: float = 0.6
    """Fraction of a row's weight that follows the votes instead of its label."""
    fit_soft_complexity_factor: float = 0.47
    """Factor on the weight of the cost with those labels, which have less noise."""

    # The search for that list.
    fit_max_rules: int = 1000
    """Maximum number of rules."""
    fit_max_sample_rows: int = 50_000
    """Rows above which the search runs on a sample."""
    fit_max_sample_cells: int = 2_000_000
    """Rows times attributes (or classes, if more) above which it runs on a sample."""
    fit_min_sample_rows: int = 2000
    """Rows that the sample of a wide table has even if it exceeds that size."""
    fit_min_ordered_bins: int = 32
    """Lower bound on the bins of an ordered attribute, which are the square root of the rows."""
    fit_max_ordered_bins: int = 64
    """Upper bound on those bins."""
    fit_max_nominal_bins: int = 1024
    """Maximum number of values of a nominal attribute, the most frequent, that rules can name."""
    fit_default_class_count: int = 2
    """Number of classes, the most frequent, from each of which as the default a search starts."""
    fit_base_ticks: int = 40_000
    """Ticks for the perturbations, on top of `fit_ticks_per_cell`."""
    fit_ticks_per_cell: float = 0.8
    """Further ticks for each cell of the sample."""
    fit_max_failures: int = 60
    """Consecutive perturbations without a better list after which the search stops."""
    fit_acceptance_margin: float = 0.5
    """Cost by which a perturbed list may be worse than the best one and still be continued."""
    fit_revised_rules: int = 2
    """Number of existing rules that are revised after a perturbation."""
    fit_default_change_rate: float = 0.15
    """Probability that the class of a removed rule becomes the default class."""
    fit_pure_rule_rate: float = 0.4
    """Probability that a perturbation inserts a rule before it is generalised."""
    fit_pure_ratio: float = 16.0
    """Rows that a pure rule of the initial list must correct for each that it misclassifies."""
    fit_pure_rule_gain: float = 0.03
    """Fraction of the errors that such a rule must correct if it worsens the objective."""
    fit_max_pure_rules: int = 30
    """Length of the initial list up to which it may worsen the objective."""
    fit_max_covering_failures: int = 2
    """Consecutive useless rules after which sequential covering stops."""
    fit_max_growth_factor: float = 3.0
    """Upper bound of the random `Schedule.growth_factor`."""
    fit_exact_error_rate: float = 0.01
    """Training error rate up to which the search repeats and the exact search follows."""
    fit_exact_max_cells: int = 500_000
    """Rows times attributes above which the exact search does not follow."""
    fit_exact_ticks: int = 100_000
    """Ticks for that exact search."""
    fit_forbidden_cubes_time_fraction: float = 0.5
    """Fraction of the time for the learner, if a cover outside forbidden cubes follows."""
    fit_search_time_fraction: float = 0.7
    """Fraction of the time that the list itself may take, if cross-validation follows."""

    # When the exact rules of a table suggest that it is noisy.
    noisy_table_min_rows: int = 100
    """Rows below which rules are expected to cover few rows."""
    noisy_table_min_rules: int = 8
    """Rules, of all classes together, below which the exact rules are short enough to read."""
    noisy_rule_rows_per_condition: float = 2.0
    """Rows per condition that only one rule covers, up to which that rule counts as memorising."""

    # --- Diagnosis ---

    diagnosis_stage_ticks: int = 400_000
    """Work budget of each heuristic stage of `diagnose`, in ticks, before the size allowance."""
    quick_diagnosis_stage_ticks: int = 40_000
    """The same for the quick diagnosis that `learn` prints, in ticks."""
    diagnosis_proof_fraction: float = 1 / 6
    """Fraction of the timeout for the smallest repairs of a dataset with suspects."""
    diagnosis_min_proof_seconds: float = 10.0
    """Lower bound of that allotment, in seconds. The timeout still applies."""

    diagnosis_initial_scan_rows: int = 512
    """Rows in the first prefix that is scanned for counterexamples to a candidate hypothesis."""
    diagnosis_scan_growth: int = 16
    """Factor by which that prefix grows while it has too few counterexamples."""
    diagnosis_sat_conflict_limit: int = 1500
    """Solver conflicts after which one SAT call exhausts a finite work budget."""
    diagnosis_max_ordered_terms: int = 6
    """Largest number of terms for which the encoding breaks the symmetry between terms."""

    mus_small_dataset_rows: int = 50
    """Largest dataset, in rows, for which `mus_small_pool_size` applies."""
    mus_small_pool_size: int = 300
    """MUSes of a small dataset that are enumerated before the shortest are selected."""
    mus_lgg_pool_size: int = 24
    """The same for a larger dataset, if its MUSes follow from the LGG without a solver."""

    relaxation_heuristic_reserve_ticks: int = 100_000
    """Remaining ticks below which the cover search stops, since exact methods start slowly."""
    relaxation_max_noisy_terms: int = 20
    """Most terms suggested together with `noise`. More would fit undetected wrong labels."""

    boosting_folds: int = 5
    """Cross-validation folds of the label scores."""
    boosting_small_dataset_folds: int = 10
    """The same for a small dataset, where each training row matters more."""
    boosting_small_dataset_rows: int = 3500
    """Largest dataset, in rows, for which `boosting_small_dataset_folds` applies."""
    boosting_repeated_rows: int = 800
    """Cross-validation is repeated, with other folds, until it has scored this many rows."""
    boosting_max_repeats: int = 3
    """Most repeats. A row's logits are their mean."""
    boosting_max_training_rows: int = 20_000
    """Rows on which the model of one fold is trained, at most."""
    boosting_max_sample_rows: int = 2000
    """Rows that select the splits of one tree, at most, in expectation."""
    boosting_depth: int = 4
    """Conditions from the root of a tree to a leaf."""
    boosting_min_candidates: int = 18
    """Fewest random conditions tried per node; a wide table gets one per three attributes."""
    boosting_max_candidates: int = 200
    """Most random conditions tried per node."""
    boosting_learning_rate: float = 0.3
    """Factor on the Newton step of each leaf."""
    boosting_regularisation: float = 4.0
    """L2 penalty on leaf values, in units of the Hessian."""
    boosting_flip_odds: float = 0.2
    """Prior odds of a wrong label in the training loss."""
    boosting_min_weight: float = 0.05
    """Lowest weight of a training row, however likely its label is to be wrong."""
    boosting_min_rounds: int = 25
    """Trees per fold before the held-out loss is first measured; half as many on a large table."""
    boosting_max_rounds: int = 400
    """Trees per fold, at most."""
    boosting_min_improvement: float = 0.005
    """Fraction of the held-out loss that doubling the trees must save for training to continue."""

    noise_prior_median: float = 0.03
    """Median of the log-normal prior on the fraction of wrong labels."""
    noise_prior_sigma: float = 0.7
    """Standard deviation of that fraction's natural logarithm."""
    scale_prior_sigma: float = 0.5
    """Standard deviation of the natural logarithm of the scale of a pair of classes."""
    scale_prior_rows: int = 3
    """Pseudo-rows that shrink the variance of a pair's margins towards that of all rows."""
    min_information_gain: float = 10.0
    """Nats by which the models must beat the class frequencies for any row to be a suspect."""
    min_suspect_threshold: float = 0.05
    """Lowest value of the score from which a misclassified row is a suspect."""
    max_suspect_threshold: float = 0.2
    """Highest value of that threshold: scores are too low where all logits are equally decisive."""
    max_noise_cost: float = 5.0
    """Nats by which a model without noise must win for that threshold to be 0.5 instead."""
    noise_free_loss_ratio: float = 0.85
    """Ratio of the final to the first held-out loss below which the concept may be noise-free."""
    min_noise_evidence: float = 3.0
    """Log-likelihood ratio, in nats, that such a dataset needs in order to have suspects."""
    rare_rule_max_failures: int = 3
    """Insignificant rules after which the search among the suspects of one label stops."""

    row_rule_max_conditions: int = 4
    """Most conditions in the rule that explains a ranked row."""
    row_rule_condition_penalty: float = 0.02
    """Precision, as a lower confidence bound, that each further condition must add."""
    row_rule_min_support: int = 3
    """Fewest rows that must agree with such a rule."""

    # --- Version space backends ---

    bdd_initial_capacity: int = 1 << 17
    """Nodes in the first BDD store. Allocating a store takes time proportional to its capacity."""
    bdd_medium_capacity: int = 1 << 21
    """Nodes in the second BDD store, and the minimum for a BDD built from models."""
    bdd_max_capacity: int = 1 << 25
    """Nodes in the last BDD store. A query that overflows it raises `LimitError`."""
    bdd_initial_model_limit: int = 100
    """Models that the SAT solver enumerates after the first store overflows."""
    bdd_medium_model_limit: int = 2000
    """Further models that the SAT solver enumerates after the second store overflows."""
    bdd_stages_before_complement: int = 3
    """Failed compilation stages after which an all-negative table is counted by complement."""
    sat_members_per_bdd_stage: int = 12
    """Members that the SAT solver yields after each failed compilation stage."""
    sat_boundary_members: int = 100
    """Members of a one-term boundary that the SAT solver yields before the BDD is used."""
    early_quantification_max_terms: int = 2
    """Terms up to which instances are quantified over all hypotheses, not only the candidates."""
    member_index_max_members: int = 100_000
    """Members in a bitmap index."""
    member_index_max_bits: int = 1 << 29
    """Bits in a bitmap index."""
    consistency_sat_max_rows: int = 5_000
    """Edge rows up to which the hitting-set backend decides consistency with the SAT solver."""
    deduplication_chains_per_attribute: int = 64
    """Chains per attribute above which rows are deduplicated before they become bitsets."""
    partition_min_terms: int = 1_000_000
    """Terms in the language above which the partition backend precedes the extent backend."""
    partition_extents: int = 1000
    """Extents up to which the partition backend applies, before the allowance per error."""
    partition_extents_per_error: int = 10
    """Further extents per unit of `noise`."""
    partition_max_extents: int = 30_000
    """Extents up to which the partition backend applies after the extent backend has refused."""
    partition_ticks: int = 300_000
    """Ticks for enumerating the extents, before the allowance per error."""
    partition_ticks_per_error: int = 20_000
    """Further ticks per unit of `noise`."""
    boundary_cache_words: int = 1 << 22
    """64-bit words up to which a completely enumerated boundary is cached."""
    hypothesis_space_seconds: float = 4
    """Seconds for counting the hypothesis space of several terms in a summary."""
    hypothesis_space_fraction: float = 1 / 8
    """Maximum fraction of the remaining time for that count."""
    vote_exhaustive_completions: int = 64
    """Completions up to which an incomplete row is voted on exhaustively; also the search batch."""
    vote_batch_rows: int = 2048
    """Incomplete rows whose completions go into one backend query."""
    notebook_picture_seconds: float = 10
    """Seconds for the picture with which a notebook displays a version space."""
    extent_query_words: int = 1 << 24
    """Diagram nodes times the instances or attributes that the extent backend counts at once."""
    extent_max_queries: int = 128
    """Instances or attributes that the extent backend counts at once."""
    extent_max_draws: int = 1 << 18
    """Sets of terms that rejection sampling draws in one pass over the blocks."""
    extent_max_listed_levels: int = 10_000_000
    """Members up to which the extent backend lists them to count them by conditions."""
    boundary_index_words: int = 1 << 25
    """Members times signature words up to which G uses more than `boundary_signature_words`."""
    boundary_max_listed_pairs: int = 100_000
    """Members of a two-term space up to which S and G are selected from all of them."""
    boundary_members_per_term: int = 2
    """Listed members per distinct term from which S and G use implicants, and not probes."""
    boundary_signature_words: int = 8
    """64-bit words of sampled instances that filter the inclusion tests for S and G."""
    extent_min_problem_size: int = 40
    """Rows times (`noise` + 1) up to which the BDD is preferred to the extent backend."""
    extent_max_three_term_rows: int = 150
    """Rows up to which exact covers by three terms of any length use the extent backend."""
    extent_max_exact_candidates: int = 10**11
    """Possible terms above which exact covers use the BDD, unless there are many thresholds."""
    extent_max_terms: int = 10
    """Terms up to which the extent backend applies. Inclusion and exclusion doubles with each."""
    cnf_fallback_counter_size: int = 5_000
    """Rows times `noise` up to which the CNF answers queries that the extent backend refuses."""
    bdd_fallback_ordered_values: int = 100
    """Values of ordered attributes up to which the BDD counts for such queries."""

    # --- Summaries and relaxations of a version space ---

    agreement_seconds: float = 10
    """Seconds for the usage of the attributes, and again for the vote on the training rows."""
    agreement_fraction: float = 1 / 2
    """Maximum fraction of the remaining time for each of those two."""
    agreement_count_multiple: float = 10
    """Their allowance as a multiple of the time that the count, S and G took, if that is more."""
    usage_max_enumerated_members: int = 1_000_000
    """Members up to which usage comes from their enumeration, and not one recount per attribute."""
    count_fallback_seconds: float = 3
    """Seconds for collecting some members after a count has timed out."""
    count_fallback_fraction: float = 0.15
    """The maximum fraction of the timeout that is reserved for that."""
    count_listing_fraction: float = 1 / 3
    """Fraction of that reserve for enumerating members from the backend."""
    summary_stage_fraction: float = 1 / 2
    """Fraction of the remaining time for each stage of a summary but the last."""
    bias_max_virtual_rows: int = 10_000
    """Negative rows into which the forbidden cubes may expand, before the CNF is used."""
    bias_split_ticks: int = 60_000
    """Ticks for splitting a space by `max_attributes`, before the allowance per value."""
    bias_ticks_per_value: int = 50
    """Further ticks for each attribute value."""
    bias_ticks_per_subspace: int = 3_000
    """Ticks charged for the backend of each subspace."""
    relaxation_max_cells: int = 500_000
    """Cells up to which an empty space is searched for its mildest combination of options."""
    relaxation_search_ticks: int = 300_000
    """Ticks for proving the fewest errors of one combination."""
    relaxation_search_seconds: float = 20
    """Seconds for all combinations. It is reached only while kernels are compiled."""
    relaxation_search_fraction: float = 1 / 3
    """Maximum fraction of the remaining time for all combinations."""
    relaxation_check_seconds: float = 10
    """Seconds for checking that the version spaces of the combinations finish."""
    relaxation_check_fraction: float = 1 / 2
    """Maximum fraction of the remaining time for those checks."""
    relaxation_candidate_fraction: float = 2 / 3
    """Fraction of the checks' remaining time for one combination."""
    min_error_extent_ticks: int = 1_000_000
    """Ticks for the first attempt at proving the fewest errors by the search over extents."""
    min_error_maxsat_max_errors: int = 20
    """Avoidable errors up to which MaxSAT is tried before that search gets unlimited ticks."""
    min_error_maxsat_seconds: float = 3
    """Seconds for that attempt of MaxSAT."""
    min_error_maxsat_fraction: float = 1 / 4
    """Maximum fraction of the remaining time for that attempt."""
    min_error_shared_fraction: float = 1 / 2
    """Fraction of the remaining time for each branch-and-bound search, if MaxSAT is promising."""
    range_time_fraction: float = 3 / 4
    """Fraction of the remaining time for the search over ranges of conditions otherwise."""
    range_min_extent_bits: int = 2_000_000_000
    """Terms times distinct rows above which ranges of conditions are searched before extents."""
    range_max_conditions: int = 12
    """Conditions in a hypothesis up to which that search applies."""
    range_max_assignments: int = 20_000
    """Ways to assign attributes to the terms up to which it applies."""
    range_max_cells: int = 1 << 25
    """Attribute values times distinct rows up to which it applies."""
    bounded_error_max_extent_terms: int = 3
    """Terms up to which the search over extents, and not SAT, decides if an error bound is met."""

    # --- Active learning ---

    split_sample_size: int = 2048
    """Members that are sampled when the version space exceeds the bitmap index's capacity."""
    split_start_count: int = 3
    """Start points of steepest descent of each kind: recent positive rows, random instances."""
    split_max_neighbours: int = 5000
    """Largest neighbourhood of a positive row, in instances, whose votes are counted exactly."""
    split_bit_operations: int = 4_000_000_000
    """Budget of `suggest`: branch-and-bound nodes times the bits of each, about two seconds."""
    session_split_nodes: int = 1500
    """Branch-and-bound nodes for each query of `teach`."""
    session_split_timeout_seconds: float = 5.0
    """Seconds after which `teach` stops counting votes and asks any disputed instance."""

    covering_max_conditions: int = 4
    """Conditions in the longest candidate term that covering queries try to refute."""
    covering_terms_per_length: int = 4000
    """Candidate terms that are sampled for each length."""
    covering_sweeps: int = 2
    """Passes of coordinate ascent over the attributes."""
    covering_values_per_step: int = 4
    """Values of an attribute that one step of coordinate ascent tries, best first."""
    covering_cause_weight: float = 2.0
    """Weight of a candidate for a missed cause, relative to one for a missed exception."""
    covering_length_decay: float = 0.4
    """Factor by which each additional condition reduces the weight of a candidate term."""

    cause_prior_error_rate: float = 0.02
    """Probability of a wrong answer, in each direction, until an answer has been contradicted."""
    cause_sprt_threshold: float = 7.0
    """Log-likelihood ratio that settles an instance: two equal answers at the prior error rate."""
    cause_support_threshold: float = 14.0
    """Log-likelihood ratio, summed over the instances of a proposal, that shows a real failure."""
    cause_dismissal_threshold: float = 4.0
    """Log-likelihood ratio in favour of passing at which a yes outside the causes is dismissed."""
    cause_calibration_rows: int = 4
    """Distinct instances that must have run, for each minority answer, before a further repeat."""
    cause_max_repeats: int = 40
    """Runs of one instance after which the cause that depends on it is left unconfirmed."""
    cause_max_miss_probability: float = 0.021
    """Probability that a failing combination gets all the passing runs that cover it."""
    cause_max_attempts: int = 12
    """Attempts at a cause, at a valid split, and at a valid covering row."""
    cause_max_unconfirmed: int = 3
    """Unconfirmed causes after which the search ends."""
    cause_report_seconds: float = 5.0
    """Seconds for each of the covered strength and the version space in the final report."""
    cause_untestable_skips: int = 4
    """Skips, with no answer, after which a combination of one or two settings is tried last."""

    cause_candidate_size: int = 3
    """Chains in the longest candidate of group testing, unless the strength is higher."""
    cause_max_candidates: int = 2_000_000
    """Candidates of one size, above which that size is left to delta debugging."""
    cause_size_penalty: float = 0.7
    """Exponent by which a candidate's prior falls with the number of candidates of its size."""
    cause_long_prior: float = 0.05
    """Prior of a longer cause, relative to that of one candidate of the longest size."""
    cause_background_rate: float = 0.25
    """Probability that an instance fails for a cause that is not known yet."""
    cause_sole_background_rate: float = 0.001
    """The same probability when no run may look for another cause."""
    cause_max_splits: int = 60
    """Batches of group tests after which the best candidate is proposed regardless."""
    cause_min_posterior: float = 0.6
    """Posterior probability at which the best candidate is proposed."""
    cause_posterior_sample_size: int = 4096
    """Candidates that are drawn from the posterior to choose a split."""
    cause_split_mass: float = 0.4
    """Posterior probability that a query fails. It is below 1/2 because a pass also covers."""
    cause_min_split_mass: float = 0.02
    """Posterior mass on the smaller side of a split, below which it is not worth a run."""
    cause_min_marginal: float = 0.002
    """Posterior probability of a chain, below which a query may change it freely."""
    cause_split_jitter: float = 0.02
    """Posterior mass by which the choice of a split is randomised, so that a batch is varied."""
    cause_min_rows_per_chain: int = 3
    """Distinct failing instances that confirm each bound of a cause."""
    cause_max_interior_runs: int = 32
    """Instances of a cause, or combinations of its tested values, up to which each must fail."""
    cause_min_support: tuple[int, ...] = (24, 14, 6)
    """Distinct failing instances that confirm a cause of 0, 1 and 2 conditions."""

    cause_max_ordered_levels: int = 8
    """Values of an ordered attribute up to which the covering array has all of them."""
    cause_sampled_levels: int = 5
    """Evenly spaced values, with both ends, that represent a longer order."""
    cause_tuple_sample_size: int = 16_000
    """Uncovered tuples on which a covering row is optimised."""
    cause_annealing_steps: int = 600_000
    """Visits of a tuple in the annealing of one covering row."""
    cause_sweeps_per_attribute: int = 2
    """Cap on the sweeps of that annealing, for each attribute."""
    cause_temperature: float = 0.15
    """Initial temperature, in square roots of the uncovered tuples of a level."""

    # --- Presentation ---

    report_summary_fraction: float = 0.35
    """Fraction of the report's remaining time for the count and the boundaries."""
    report_noise_check_fraction: float = 0.1
    """Fraction of the report's remaining time for the exact rules that show if a table is noisy."""
    report_fit_fraction: float = 0.7
    """Fraction of the report's remaining time for the fitted rules of a noisy table."""
    report_diagram_fraction: float = 0.2
    """Fraction of the report's remaining time for the first attempt at the diagram."""
    report_prefix_counts_fraction: float = 0.25
    """Fraction of the report's remaining time for the counts after the first rows."""
    report_diagnosis_fraction: float = 0.6
    """Fraction of the report's remaining time for the diagnosis of an empty space."""
    report_query_fraction: float = 0.5
    """Fraction of the remaining time for any other query of the report, or for a retry."""
    trace_count_fraction: float = 0.1
    """Fraction of a trace's remaining time for one member count, before it is deferred."""
    diagram_summary_fraction: float = 0.7
    """Fraction of a diagram's time for the count and the boundaries."""
    trace_min_family_values: int = 64
    """Values of a nominal attribute from which a trace classifies its specialisations as masks."""
    layout_sweep_count: int = 8
    """Number of down-and-up barycentre sweeps that reduce the edge crossings of a diagram."""

    @contextmanager
    def override(self, **values: float) -> Iterator[None]:
        """Set parameters for the duration of the block, in every thread."""
        previous = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(previous)


TUNING = Tuning()

//! Decides whether one pattern accepts every string that another does.
//!
//! Each pattern becomes an automaton, and the two are fed the same bytes, shortest strings first, until the
//! older accepts a string that the newer refuses or no pair of states is left to visit.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;

use crdsmith_engine::pattern::translate;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::{Anchored, util::start};

/// The most memory for one pattern, as it is compiled and again for its states.
const MOST_BYTES: usize = 8 << 20;
/// The most pairs of states that are visited.
const MOST_PAIRS: usize = 50_000;

/// Whether a newer pattern refuses a string that an older one accepted.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Loss {
    Nothing,
    /// This is one of the shortest such strings.
    Example(String),
    /// The patterns are too large to tell, or one is malformed.
    Unknown,
}

/// Compares two patterns in Go's syntax, for the strings whose number of characters is in `lengths`.
/// The empty pattern accepts every string.
pub(super) fn loss(old: &str, new: &str, lengths: RangeInclusive<usize>) -> Loss {
    loss_and_effort(old, new, lengths).0
}

/// As [`loss`], with the number of pairs of states that this call has visited.
pub(super) fn loss_and_effort(
    old: &str,
    new: &str,
    lengths: RangeInclusive<usize>,
) -> (Loss, usize) {
    /// The two patterns, and the lengths of text that matter.
    type Question = (String, String, RangeInclusive<usize>);
    thread_local! {
        /// A shared shape asks the same at each of its places. Each run of `diff` has a thread of its own.
        static ANSWERS: RefCell<HashMap<Question, Loss>> = RefCell::default();
    }
    ANSWERS.with_borrow_mut(|answers| {
        let answer = answers.entry((old.to_owned(), new.to_owned(), lengths.clone()));
        let mut pairs = 0;
        let find = || search(old, new, lengths, &mut pairs).unwrap_or(Loss::Unknown);
        (answer.or_insert_with(find).clone(), pairs)
    })
}

/// Whether a pattern in Go's syntax accepts each of some strings.
pub(super) fn accepts_all<'a>(pattern: &str, mut texts: impl Iterator<Item = &'a str>) -> bool {
    Automaton::new(pattern).is_some_and(|mut automaton| {
        texts.all(|text| {
            let end =
                text.bytes().try_fold(automaton.start, |state, byte| automaton.next(state, byte));
            end.and_then(|state| automaton.accepts(state)) == Some(true)
        })
    })
}

/// Where both automata are after some bytes.
struct Visit {
    states: [LazyStateID; 2],
    characters: usize,
    /// The index of the visit before, and the byte that led here from it.
    from: Option<(usize, u8)>,
}

fn search(old: &str, new: &str, lengths: RangeInclusive<usize>, pairs: &mut usize) -> Option<Loss> {
    let [mut old, mut new] = [Automaton::new(old)?, Automaton::new(new)?];
    // One byte stands for all that both automata treat alike. Letters come first, so that an example is readable.
    let starts_character = |byte: u8| !(0x80..0xc0).contains(&byte);
    let mut classes = HashSet::new();
    let mut bytes =
        Vec::from_iter((b'a'..=b'z').chain(b'0'..=b'~').chain(b' '..b'0').chain(0..=u8::MAX));
    bytes.retain(|&byte| {
        classes.insert((
            [&old, &new].map(|it| it.dfa.byte_classes().get(byte)),
            starts_character(byte),
        ))
    });

    let mut visits = vec![Visit { states: [old.start, new.start], characters: 0, from: None }];
    let (mut waiting, mut seen) = (VecDeque::from([0]), HashSet::new());
    while let Some(index) = waiting.pop_front() {
        let Visit { states: [was, is], characters, .. } = visits[index];
        // Once a string is long enough, only its states matter.
        if !seen.insert((was, is, characters.min(*lengths.start()))) {
            continue;
        }
        *pairs += 1;
        if *pairs > MOST_PAIRS {
            return None;
        } else if lengths.contains(&characters) && old.accepts(was)? && !new.accepts(is)? {
            let way_back =
                std::iter::successors(visits[index].from, |(before, _)| visits[*before].from);
            let mut text = Vec::from_iter(way_back.map(|(_, byte)| byte));
            text.reverse();
            return String::from_utf8(text).ok().map(Loss::Example);
        }
        let mut reached = HashSet::new();
        for &byte in &bytes {
            let states = [old.next(was, byte)?, new.next(is, byte)?];
            let characters = characters + usize::from(starts_character(byte));
            if !states[0].is_dead()
                && characters <= *lengths.end()
                && reached.insert((states, characters))
            {
                if starts_character(byte) {
                    waiting.push_back(visits.len())
                } else {
                    waiting.push_front(visits.len())
                }
                visits.push(Visit { states, characters, from: Some((index, byte)) });
            }
        }
    }
    Some(Loss::Nothing)
}

/// Accepts the strings in which a pattern matches anywhere. Its states are made as they are reached, and each
/// method returns nothing once there are too many.
struct Automaton {
    dfa: DFA,
    cache: Cache,
    start: LazyStateID,
}

impl Automaton {
    fn new(pattern: &str) -> Option<Self> {
        let whole = format!(r"(?s:.)*(?:{})(?s:.)*\z", translate(pattern).ok()?);
        // To clear the cache would renumber the states that have been visited.
        let config = DFA::config()
            .match_kind(regex_automata::MatchKind::All)
            .cache_capacity(MOST_BYTES)
            .minimum_cache_clear_count(Some(0));
        let limit = thompson::Config::new().nfa_size_limit(Some(MOST_BYTES));
        let dfa = DFA::builder().configure(config).thompson(limit).build(&whole).ok()?;
        let mut cache = dfa.create_cache();
        let start =
            dfa.start_state(&mut cache, &start::Config::new().anchored(Anchored::Yes)).ok()?;
        Some(Self { dfa, cache, start })
    }

    fn next(&mut self, state: LazyStateID, byte: u8) -> Option<LazyStateID> {
        self.dfa.next_state(&mut self.cache, state, byte).ok()
    }

    /// Whether a string that ends in this state is accepted.
    fn accepts(&mut self, state: LazyStateID) -> Option<bool> {
        Some(self.dfa.next_eoi_state(&mut self.cache, state).ok()?.is_match())
    }
}

#[cfg(test)]
mod tests {
    use crdsmith_engine::pattern::compile;

    use super::*;

    fn random_pattern(random: &mut fastrand::Rng) -> String {
        const ATOMS: [&str; 12] =
            ["a", "b", "é", ".", "[ab]", "[^a]", "(a|bb)", "(ab)", r"\w", r"\b", "^", "$"];
        let mut atom = |_| {
            let atom = ATOMS[random.usize(..ATOMS.len())];
            format!("(?:{atom}){}", ["", "", "?", "*", "+", "{2}"][random.usize(..6)])
        };
        let inner = String::from_iter((0..3).map(&mut atom));
        if random.bool() { format!("^{inner}$") } else { inner }
    }

    #[test]
    fn the_answer_agrees_with_trying_every_short_string() {
        let mut texts = vec![String::new()];
        for index in 0..341 {
            texts.extend(['a', 'b', 'é', '\n'].map(|last| format!("{}{last}", texts[index])));
        }
        let (mut random, mut included) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..200 {
            let [old, new] = [(); 2].map(|()| random_pattern(&mut random));
            let lengths = random.usize(..3)..=[2, 4, usize::MAX][random.usize(..3)];
            let [was, is] = [&old, &new].map(|it| compile(&translate(it).unwrap()).unwrap());
            let is_lost = |text: &str| {
                lengths.contains(&text.chars().count()) && was.is_match(text) && !is.is_match(text)
            };
            match loss(&old, &new, lengths.clone()) {
                Loss::Example(text) => assert!(is_lost(&text), "{old} {new} {text:?}"),
                Loss::Nothing => {
                    assert_eq!(texts.iter().find(|text| is_lost(text)), None, "{old} {new}");
                    included += 1;
                }
                Loss::Unknown => panic!("{old} {new}"),
            }
        }
        assert!((20..180).contains(&included), "{included}");
    }

    #[test]
    fn a_pattern_with_too_many_states_has_no_answer() {
        assert_eq!(loss("^[ab]*a[ab]{30}$", "^[abc]*a[ab]{30}$", 0..=usize::MAX), Loss::Unknown);
    }
}

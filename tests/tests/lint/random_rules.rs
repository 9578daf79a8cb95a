//! Random rules, most of them well typed: lint has the server's verdict on each, and its estimate.

use fastrand::Rng;

use crate::cost::pin_rule;
use crate::{Judge, assert_none};

/// For each type, its letter, its simplest expressions and its other forms. In a form, `$` and a
/// letter stand for an expression of that type, and `$*` for one of any.
///
/// A macro binds `s` to a string or `o` to an object, which later expressions then often use.
const GRAMMAR: [(char, &str, &str); 8] = [
    (
        'B',
        "true self.bool has(self.text) has(self.inner.name)",
        "!($B) ($B&&$B) ($B||$B) ($S==$S) ($S!=$S) ($S<$S) ($I==$I) ($I>=$I) ($L==$L) ($M!=$M) \
         ($*==$*) ($D==$*) ($D<$D) ($P==$P) ($S~in~$L) ($S~in~$M) ($*~in~$*) $S.contains($S) \
         $S.startsWith($S) $S.matches('^a+b*$') $L.isSorted() sets.contains($L,$L) isIP($S) \
         $L.all(s,$B) $L.exists(s,$B) $M.exists_one(s,$B) $M.all(k,s,$B) $M.all(s,v,$B) \
         $L.exists(i,s,$B) self.objects.all(o,$B) self.objects.exists(o,$B) $D.all(s,$B) \
         $P.hasValue() ($B?$B:$B) isQuantity($S) ($*!=null)",
    ),
    (
        'S',
        "'' 'abcdefghijklm' self.text self.short self.choice oldSelf.text self.inner.name s s s o.name o.name",
        "($S+$S) ($B?$S:$S) $L[$I] $M[$S] $S.lowerAscii() $S.substring(1) $S.replace($S,$S) \
         $L.join($S) $P.orValue($S) string($D) $S.find('a+') $O.name strings.quote($S) \
         '%s:%d'.format([$*,$I]) ($L+self.texts).min()",
    ),
    (
        'I',
        "1 self.int",
        "size($S) $L.size() ($I+$I) $L.indexOf($S) $S.indexOf($S) int($D) size([$*,$*])",
    ),
    (
        'L',
        "[] self.texts self.inner.texts o.texts o.texts",
        "[$S,$S] ($L+$L) ($B?$L:$L) $S.split($S) $S.split(',',2) $L.map(s,$S) $L.filter(s,$B) \
         $M.map(s,$B,$S) self.objects.map(o,$S) $O.texts [?$P] $M.transformList(k,s,$S)",
    ),
    ('M', "{} self.map self.inner.map o.map", "{$S:$S} ($B?$M:$M) $M.transformMap(k,s,$S) $O.map"),
    ('O', "self.inner o", "self.objects[$I] ($B?$O:$O) self.objects.filter(o,$B)[0]"),
    (
        'P',
        "self.?text optional.none()",
        "optional.of($S) $L[?0] $M[?$S] $P.or($P) $P.optMap(s,$S) $O.?name",
    ),
    ('D', "self.either", "dyn($*) ($D+$D) ($D+$I) $D.name $D[$I]"),
];

/// `bound` holds the variables of the macros around.
fn expression(random: &mut Rng, ty: char, depth: u8, bound: &str) -> String {
    let any = GRAMMAR[random.usize(..GRAMMAR.len())];
    let (_, leaves, forms) = GRAMMAR.into_iter().find(|it| it.0 == ty).unwrap_or(any);
    let is_in_scope = |form: &&str| match form.split('.').next() {
        Some(name @ ("s" | "o")) => bound.contains(name),
        _ => true,
    };
    let forms = if depth == 0 { leaves } else { forms }.split_whitespace();
    let forms = Vec::from_iter(forms.filter(is_in_scope));
    let mut parts = forms[random.usize(..forms.len())].split('$');
    let (mut rule, mut bound) = (String::new(), bound.to_owned());
    let mut text = parts.next().unwrap();
    loop {
        rule += &text.replace('~', " ");
        for (name, marks) in [('s', ["(s,", ",s,"]), ('o', ["(o,", ",o,"])] {
            bound.extend(marks.iter().any(|mark| text.contains(mark)).then_some(name));
        }
        let Some(part) = parts.next() else { return rule };
        let below = random.u8(..depth).max(random.u8(..depth));
        rule += &expression(random, part.chars().next().unwrap(), below, &bound);
        text = &part[1..];
    }
}

#[tokio::test]
async fn random_rules_have_the_servers_verdict_and_estimate() {
    let Some(judge) = Judge::new().await else { return };
    let (mut random, mut wrong, mut verdicts) = (Rng::with_seed(14), Vec::new(), [0; 2]);
    for _ in 0..crdsmith_tests::cases(100) {
        let depth = random.u8(1..=4);
        match pin_rule(&judge, &expression(&mut random, 'B', depth, "")).await {
            Ok(is_accepted) => verdicts[usize::from(is_accepted)] += 1,
            Err(why) => wrong.push(why),
        }
    }
    wrong.sort_by_key(|why| why.find('\n'));
    assert_none(&wrong);
    println!("refused and accepted: {verdicts:?}");
    assert!(verdicts[0] > 0 && verdicts[1] > verdicts[0], "{verdicts:?}");
}

//! Random expressions, texts, patterns, schemas and values, with a taste for extremes.

use fastrand::Rng;
use serde_json::{Value, json};

const FILTERS: &str = "safe escape e lower upper title capitalize replace length count dictsort items reverse trim \
    join split lines default d round abs int float attr first last min max sort list string bool batch slice sum \
    indent select reject selectattr rejectattr map groupby unique chain zip pprint format tojson fromjson";
const TESTS: &str = "undefined defined none safe escaped boolean odd even divisibleby number integer int float string \
    sequence iterable mapping startingwith endingwith lower upper sameas eq ne lt le gt ge in true false filter test";
const KEYWORDS: &str = "attribute default indent reverse case_sensitive start precision method width first blank by \
    fill_with count maxsplit boolean";
const OPERATORS: &str = "+ - * * * / // % ** ~ ~ == != < <= > >= in and or";
const NUMBERS: &str = "0 1 2 3 7 -1 -2 64 1000 10000 99999 100000 2147483647 -2147483648 4294967296 99999999999 \
    9223372036854775807 -9223372036854775808 18446744073709551615 170141183460469231731687303715884105727 \
    0.0 -0.5 1.5 1e308 -1e308 5e-324";
const TEXTS: &[&str] = &[
    "",
    " ",
    "a",
    ",",
    "名前",
    "ß",
    "İ",
    "😀\u{301}",
    "\n",
    "\\",
    "\"",
    "%s",
    "%d",
    "%(名前)s",
    "%99999999999d",
    "%.99999999999f",
    "%*d",
    "%c",
    "%",
    "{}",
    "{0:>99999999999}",
    "a.b",
    "0",
    "1e999",
    "[[1]]",
    "ceil",
    "n",
];
const NAMES: &str = "input input.n input.text input.list input.deep input.long input.many last up run true none omit";
const PATTERN_PARTS: &str =
    r"a a b . \w \d \s \b \B ^ $ [ab] [^a] [\s\S] [] [^] \1 \2 \k<n> \u{1F600} 名 \uD83D \ ( ) { [";
const REPEATS: &str = "* + ? *? +? {2} {0} {1,} {30} {900} {5,2} {99999} {99999999999999999999} ++";

pub struct Generator(pub Rng);

impl Generator {
    fn word(&mut self, words: &'static str) -> &'static str {
        self.0.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn some_text(&mut self) -> &'static str {
        TEXTS[self.0.usize(..TEXTS.len())]
    }

    fn several<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.0.usize(..=most)).map(|_| make(self)).collect()
    }

    pub fn inputs(&mut self) -> Value {
        let many: Vec<Value> = (0..3000).map(|n| json!({ "n": n, "a": self.some_text() })).collect();
        json!({
            "n": self.number(),
            "text": self.some_text(),
            "list": self.several(6, |this| this.value(2)),
            "deep": (0..60).fold(json!(1), |inner, _| json!([inner])),
            "long": "ab".repeat(20_000),
            "many": many,
        })
    }

    fn number(&mut self) -> Value {
        // A longer one would be refused as an input.
        let fits = |number: &&str| number.len() <= 20;
        serde_json::from_str(Some(self.word(NUMBERS)).filter(fits).unwrap_or("1")).unwrap()
    }

    pub fn value(&mut self, depth: usize) -> Value {
        match self.0.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => json!(self.0.choice([None, Some(true), Some(false)]).unwrap()),
            1 => self.number(),
            2 => self.some_text().into(),
            3 => ("a".repeat(self.0.usize(..60)) + "!").into(),
            4 | 5 => self.several(3, |this| this.value(depth - 1)).into(),
            6 | 7 => self.several(3, |this| (this.word("a b n 名前"), this.value(depth - 1))).into_iter().collect(),
            _ => (0..self.0.usize(..15)).fold(self.value(0), |inner, _| json!({ "a": [inner] })),
        }
    }

    pub fn expression(&mut self, depth: usize) -> String {
        let inner = |this: &mut Self| {
            let below = this.0.usize(..depth);
            this.expression(below)
        };
        match self.0.u8(..if depth == 0 { 4 } else { 22 }) {
            0 => format!("({})", self.word(NUMBERS)),
            1 => json!(self.some_text()).to_string(),
            2 | 3 => self.word(NAMES).into(),
            4 => format!("[{}]", self.several(3, inner).join(", ")),
            5 => format!("{{{}: {}}}", inner(self), inner(self)),
            6..=8 => format!("({} {} {})", inner(self), self.word(OPERATORS), inner(self)),
            9 => format!("([{}] * {})", inner(self), self.word(NUMBERS)),
            10 => format!("({})[{}]", inner(self), inner(self)),
            11 => {
                let bounds = [(); 3].map(|()| if self.0.bool() { self.word(NUMBERS) } else { "" });
                format!("({})[{}]", inner(self), bounds.join(":"))
            }
            12 => format!("({} if {} else {})", inner(self), inner(self), inner(self)),
            13 => format!("({} is {}({}))", inner(self), self.word(TESTS), self.several(1, inner).concat()),
            14 => format!("{}({})", self.word("range range dict"), self.arguments(0)),
            15 => {
                let (filter, named) = self.0.choice([("map", FILTERS), ("select", TESTS), ("reject", TESTS)]).unwrap();
                format!("({} | {filter}('{}', {}))", inner(self), self.word(named), self.arguments(0))
            }
            // What grows a little each time must not slip through by being repeated.
            16 => {
                let link = format!(" | {}({})", self.word(FILTERS), self.arguments(0));
                format!("({}{})", inner(self), link.repeat(self.0.usize(..40)))
            }
            17 | 18 => format!("({} | {})", inner(self), self.word(FILTERS)),
            _ => format!("({} | {}({}))", inner(self), self.word(FILTERS), self.arguments(depth / 2)),
        }
    }

    fn arguments(&mut self, depth: usize) -> String {
        let mut arguments = self.several(2, |this| this.expression(depth));
        if self.0.u8(..5) == 0 {
            arguments.push(format!("{}={}", self.word(KEYWORDS), self.expression(0)));
        }
        arguments.join(", ")
    }

    pub fn template(&mut self) -> String {
        let piece = |this: &mut Self| match this.0.u8(..6) {
            0 => this.some_text().to_owned(),
            1 => this.word("{{ }} { } {%_raw_%} {%_endraw_%} {input. {{input.名前").replace('_', " "),
            2 => format!("{{{}}}", this.word(NAMES)),
            _ => format!("{{{{ [input.n, {}][1] }}}}", this.expression(3)),
        };
        self.several(4, piece).concat()
    }

    pub fn pattern(&mut self, depth: usize) -> String {
        let inner = |this: &mut Self| this.pattern(depth - 1);
        match self.0.u8(..if depth == 0 { 1 } else { 7 }) {
            0 => self.word(PATTERN_PARTS).into(),
            1 | 2 => self.several(4, inner).concat(),
            3 => format!("({}|{})", inner(self), inner(self)),
            4 => format!("({}{})", self.word("?: ?= ?! ?<= ?<! ?<n> ?> ?i"), inner(self)),
            _ => format!("({}){}", inner(self), self.word(REPEATS)),
        }
    }

    pub fn schema(&mut self, depth: usize) -> Value {
        let inner = |this: &mut Self| this.schema(depth - 1);
        let keyword = |this: &mut Self| match this.0.u8(..if depth == 0 { 7 } else { 14 }) {
            0 => ("type", this.word("object array string integer number null boolean").into()),
            1 => (this.word("minimum maximum multipleOf exclusiveMinimum"), this.number()),
            2 => (
                this.word("minItems maxItems minLength maxLength"),
                this.0.u64(..).wrapping_shr(this.0.u32(..64)).into(),
            ),
            3 => ("pattern", this.pattern(3).into()),
            4 => (this.word("const enum examples"), json!([this.value(2)])),
            5 => ("uniqueItems", true.into()),
            6 => (this.word("$ref $ref $dynamicRef"), this.word("# # # #/properties/a #/items #/oneOf/0").into()),
            7..=9 => (this.word("oneOf anyOf allOf prefixItems"), vec![inner(this); this.0.usize(1..6)].into()),
            10 | 11 => ("properties", json!({ "a": inner(this), "b": inner(this) })),
            _ => {
                let keywords = "items items not if then contains additionalProperties unevaluatedProperties \
                    unevaluatedItems propertyNames";
                (this.word(keywords), inner(this))
            }
        };
        self.several(3, keyword).into_iter().collect()
    }
}

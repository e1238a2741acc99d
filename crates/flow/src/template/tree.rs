//! A text with tags, read as a tree of conditions and loops.

use super::{
    Hole, Names,
    scan::{Token, markup},
    tags::{Keyword, LoopHead, Tag},
};
use crate::{Fault, Words, expr, limits, words};

/// The variable that says how far the innermost loop has come.
pub(super) const LOOP: &str = "loop";

pub(super) enum Node<'a> {
    Token(Token<'a>),
    /// The first arm whose test holds is taken.
    Choice {
        arms: Vec<(Hole<'a>, Vec<Node<'a>>)>,
        otherwise: Vec<Node<'a>>,
        written: &'a str,
    },
    Repeat(Box<Repeat<'a>>),
}

pub(super) struct Repeat<'a> {
    /// From its first tag to its last.
    pub written: &'a str,
    pub variables: Vec<&'a str>,
    pub items: Hole<'a>,
    /// Only the items for which this holds get a round.
    pub test: Option<Hole<'a>>,
    pub body: Vec<Node<'a>>,
    /// For a loop with no round.
    pub otherwise: Vec<Node<'a>>,
}

pub(crate) struct Tree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The first thing that is wrong with its tags. The rest is read all the same, so that a draft can be renamed in.
    pub fault: Option<Fault>,
}

/// A placeholder, or the expression of a tag, and where it stands in its text.
pub(crate) struct Part<'a> {
    pub hole: Hole<'a>,
    /// Those of the loops around it.
    pub variables: Vec<&'a str>,
    /// A condition or a loop decides whether it is read.
    pub is_inside: bool,
    /// It is a tag's, so it decides that for others.
    pub is_of_tag: bool,
}

impl<'a> From<Hole<'a>> for Part<'a> {
    fn from(hole: Hole<'a>) -> Self {
        Self { hole, variables: Vec::new(), is_inside: false, is_of_tag: false }
    }
}

impl<'a> Tree<'a> {
    pub fn of(text: &'a str, names: Names) -> Self {
        let mut parser = Parser { text, done: 0, has_endraw: true, depth: 0, fault: None };
        let (nodes, _) = parser.nodes(names, &[]);
        Self { nodes, fault: parser.fault }
    }

    /// In the order of the text.
    pub fn parts(&self) -> Vec<Part<'a>> {
        self.inventory().parts
    }

    /// What is taken as written although it is in no raw block.
    pub fn plain_texts(&self) -> Vec<&'a str> {
        self.inventory().plain_texts
    }

    /// The tag of its first loop.
    pub(super) fn first_loop(&self) -> Option<&'a str> {
        self.inventory().first_loop
    }

    fn inventory(&self) -> Inventory<'a> {
        let mut inventory = Inventory::default();
        inventory.nodes(&self.nodes, false);
        inventory
    }
}

#[derive(Default)]
struct Inventory<'a> {
    parts: Vec<Part<'a>>,
    plain_texts: Vec<&'a str>,
    first_loop: Option<&'a str>,
    variables: Vec<&'a str>,
}

impl<'a> Inventory<'a> {
    fn note(&mut self, hole: Hole<'a>, is_inside: bool, is_of_tag: bool) {
        self.parts.push(Part { hole, variables: self.variables.clone(), is_inside, is_of_tag });
    }

    fn nodes(&mut self, nodes: &[Node<'a>], is_inside: bool) {
        for node in nodes {
            match node {
                Node::Token(Token::Text(text)) => self.plain_texts.push(text),
                Node::Token(Token::Raw { .. }) => {}
                Node::Token(Token::Hole(hole)) => self.note(*hole, is_inside, false),
                Node::Choice { arms, otherwise, .. } => {
                    for (index, (test, body)) in arms.iter().enumerate() {
                        self.note(*test, is_inside || index > 0, true);
                        self.nodes(body, true);
                    }
                    self.nodes(otherwise, true);
                }
                Node::Repeat(repeat) => {
                    self.first_loop.get_or_insert(repeat.items.written);
                    self.note(repeat.items, is_inside, true);
                    let outer = self.variables.len();
                    self.variables.extend(&repeat.variables);
                    if let Some(test) = repeat.test {
                        self.note(test, true, true);
                    }
                    self.variables.push(LOOP);
                    self.nodes(&repeat.body, true);
                    self.variables.truncate(outer);
                    self.nodes(&repeat.otherwise, true);
                }
            }
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    /// How much of it has been read.
    done: usize,
    has_endraw: bool,
    depth: usize,
    fault: Option<Fault>,
}

impl<'a> Parser<'a> {
    fn refuse(&mut self, message: Words) {
        self.fault.get_or_insert_with(|| Fault::new("invalid-template", message));
    }

    /// Reads up to the first of these tags, and gives that too.
    fn nodes(&mut self, names: Names, ends: &[Keyword]) -> (Vec<Node<'a>>, Option<Tag<'a>>) {
        let text = self.text;
        let mut nodes = Vec::new();
        let mut from = self.done;
        while let Some(start) = text[from..].find('{').map(|at| from + at) {
            if let Some(tag) = Tag::at(&text[start..]) {
                let extent = tag.extent(text, start);
                nodes.push(Node::Token(Token::Text(&text[self.done..extent.start.max(self.done)])));
                self.done = extent.end;
                if ends.contains(&tag.keyword) {
                    if tag.keyword != Keyword::Elif && !tag.argument.is_empty() {
                        self.refuse(words!(text.tag_takes_nothing, tag = shown(tag)));
                    }
                    return (nodes, Some(tag));
                }
                nodes.extend(self.opened(tag, start, names));
            } else if let Some(token) = markup(&text[start..], names, &mut self.has_endraw) {
                nodes.extend([Token::Text(&text[self.done..start]), token].map(Node::Token));
                self.done = start + token.written().len();
            }
            from = self.done.max(start + 1);
        }
        nodes.push(Node::Token(Token::Text(&text[self.done..])));
        self.done = text.len();
        (nodes, None)
    }

    /// All that this tag opens.
    fn opened(&mut self, tag: Tag<'a>, start: usize, names: Names) -> Option<Node<'a>> {
        if self.depth >= limits::NESTING {
            self.refuse(words!(text.tags_too_deep, limit = limits::NESTING));
            return None;
        }
        self.depth += 1;
        let node = match (tag.keyword, tag.loop_head()) {
            (Keyword::If, _) => Ok(self.choice(tag, start, names)),
            (Keyword::For, Some(head)) => Ok(self.repeat(tag, head, start, names)),
            (Keyword::For, None) => Err(words!(text.loop_form, tag = shown(tag))),
            _ => Err(words!(text.tag_out_of_place, tag = shown(tag))),
        };
        self.depth -= 1;
        node.map_err(|message| self.refuse(message)).ok()
    }

    fn choice(&mut self, opening: Tag<'a>, start: usize, names: Names) -> Node<'a> {
        let mut arms = Vec::new();
        let mut next = Some(opening);
        while let Some(tag) = next.filter(|tag| matches!(tag.keyword, Keyword::If | Keyword::Elif)) {
            let (body, end) = self.nodes(names, &[Keyword::Elif, Keyword::Else, Keyword::EndIf]);
            arms.push((Hole::in_tag(tag.argument, tag.written, names), body));
            next = end;
        }
        let otherwise = self.rest(opening, next, Keyword::EndIf, names);
        Node::Choice { arms, otherwise, written: &self.text[start..self.done] }
    }

    fn repeat(&mut self, opening: Tag<'a>, head: LoopHead<'a>, start: usize, names: Names) -> Node<'a> {
        let LoopHead { variables, items, test } = head;
        let is_taken = |name: &str| [LOOP, "secret"].contains(&name) || expr::KEPT_NAMES.contains(&name);
        if let Some(name) = variables.iter().copied().find(|name| is_taken(name)) {
            self.refuse(words!(text.variable_taken, name));
        }
        let in_test = Names::Loop { outer: &names, variables: &variables };
        let test = test.map(|test| Hole::in_tag(test, opening.written, in_test));
        let in_body = Names::Loop { outer: &in_test, variables: &[LOOP] };
        let (body, end) = self.nodes(in_body, &[Keyword::Else, Keyword::EndFor]);
        let otherwise = self.rest(opening, end, Keyword::EndFor, names);
        let (written, items) = (&self.text[start..self.done], Hole::in_tag(items, opening.written, names));
        Node::Repeat(Box::new(Repeat { written, variables, items, test, body, otherwise }))
    }

    /// What follows an `else`, if the part before has ended in one.
    fn rest(&mut self, opening: Tag<'a>, reached: Option<Tag<'a>>, closing: Keyword, names: Names) -> Vec<Node<'a>> {
        let (otherwise, end) = match reached {
            Some(tag) if tag.keyword == Keyword::Else => self.nodes(names, &[closing]),
            end => (Vec::new(), end),
        };
        if end.is_none() {
            let closing = if closing == Keyword::EndIf { "{% endif %}" } else { "{% endfor %}" };
            self.refuse(words!(text.tag_not_closed, tag = shown(opening), closing));
        }
        otherwise
    }
}

fn shown(tag: Tag) -> String {
    format!("{:.200}", tag.written)
}

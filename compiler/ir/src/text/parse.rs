//! Reads the text form. Any text gives a module or an error; only [`crate::verify`] makes the module safe to use.

use super::{INLININGS, LINKAGES, SPACES, named};
use crate::*;
use rustc_hash::FxHashMap;
use std::str::FromStr;

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut parser = Parser { module: Module::new(0), body: None };
        let lines = text.trim_start_matches('\u{feff}').lines().enumerate();
        for (index, line) in lines.filter(|(_, line)| !line.starts_with("//")) {
            parser.line(Words(line)).ok_or(ParseError::Line(index + 1))?;
        }
        parser.end_function().ok_or(ParseError::Incomplete)?;
        if parser.module.pointer_bytes == 0 { Err(ParseError::NoModule) } else { Ok(parser.module) }
    }
}

/// The rest of a line. A parenthesis is a word by itself.
#[derive(Clone, Copy)]
struct Words<'t>(&'t str);

impl<'t> Iterator for Words<'t> {
    type Item = &'t str;

    fn next(&mut self) -> Option<&'t str> {
        let text = self.0.trim_ascii_start();
        let length = text.bytes().position(|byte| matches!(byte, b' ' | b'(' | b')')).map_or(text.len(), |n| n.max(1));
        let (word, rest) = text.split_at_checked(length)?;
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }
}

impl<'t> Words<'t> {
    /// Takes the next word if `read` accepts it.
    fn accept<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let mut after = *self;
        let item = read(after.next()?)?;
        *self = after;
        Some(item)
    }

    fn expect(&mut self, word: &str) -> Option<()> {
        self.accept(|found| (found == word).then_some(()))
    }

    fn number<T: FromStr>(&mut self) -> Option<T> {
        self.next()?.parse().ok()
    }

    fn json<T: serde::de::DeserializeOwned>(&mut self) -> Option<T> {
        let mut stream = serde_json::Deserializer::from_str(self.0).into_iter();
        let item = stream.next()?.ok()?;
        self.0 = self.0.get(stream.byte_offset()..)?;
        Some(item)
    }

    fn types(&mut self) -> Option<Vec<Type>> {
        self.expect("(")?;
        let types = std::iter::from_fn(|| self.accept(Type::from_name)).collect();
        self.expect(")").map(|()| types)
    }

    /// The name of an item that is numbered by its position.
    fn position(&mut self, prefix: char, expected: usize) -> Option<()> {
        (numbered(prefix, self.next()?)? as usize == expected).then_some(())
    }

    fn is_empty(self) -> bool {
        self.0.trim_ascii().is_empty()
    }
}

fn numbered(prefix: char, word: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.parse().ok()
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word, 16).ok()
}

fn location(word: &str) -> Option<Location> {
    let mut parts = word.strip_prefix('@')?.splitn(3, ':');
    let (line, column) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    Some(Location { line, column, file: parts.next().unwrap_or("0").parse().ok()? })
}

fn relocation(word: &str) -> Option<Relocation> {
    let mut parts = word.strip_prefix('+')?.splitn(3, ':');
    let (offset, target) = (parts.next()?.parse().ok()?, GlobalId(numbered('g', parts.next()?)?));
    Some(Relocation { offset, target, addend: parts.next()?.parse().ok()? })
}

fn definition(word: &str) -> Option<(u32, Type)> {
    let (name, ty) = word.split_once(':')?;
    Some((numbered('v', name)?, Type::from_name(ty)?))
}

fn operation(word: &str) -> Option<Op> {
    type Parts<'t> = std::iter::Peekable<std::str::Split<'t, char>>;
    let flag = |parts: &mut Parts, name| parts.next_if(|&part| part == name).is_some();
    let space = |parts: &mut Parts| named(&SPACES, parts.next()?);
    let access = |parts: &mut Parts| {
        Some(Access { space: space(parts)?, align: parts.next()?.parse().ok()?, volatile: flag(parts, "volatile") })
    };
    let indexing =
        |parts: &mut Parts| Some(Indexing { scale: parts.next()?.parse().ok()?, signed: !flag(parts, "unsigned") });
    let parts = &mut word.split('.').peekable();
    let op = match parts.next()? {
        "fma" => Op::Fma,
        "muladd" => Op::MulAdd,
        "select" => Op::Select,
        "ptradd" => Op::PtrAdd,
        "load" => Op::Load(access(parts)?),
        "store" => Op::Store(access(parts)?),
        "copy" => Op::Copy { to: access(parts)?, from: access(parts)? },
        "fill" => Op::Fill(access(parts)?),
        "atomic" => Op::Atomic(AtomicOp::from_name(parts.next()?)?, space(parts)?),
        "fence" => Op::Fence,
        "barrier" => Op::Barrier,
        "query" => Op::Query(Query::from_name(parts.next()?)?, parts.next()?.parse().ok()?),
        "in" => Op::InSpace(space(parts)?),
        "sub_group_shuffle" => Op::SubGroupShuffle,
        "sub_group_ballot" => Op::SubGroupBallot,
        "sub_group_barrier" => Op::SubGroupBarrier,
        "annotate" => Op::Annotate(Annotation::from_name(parts.next()?)?),
        "call" => Op::Call(FuncId(numbered('f', parts.next()?)?)),
        "masked_load" => Op::MaskedLoad(access(parts)?),
        "masked_store" => Op::MaskedStore(access(parts)?),
        "gather" => Op::Gather(access(parts)?, indexing(parts)?),
        "scatter" => Op::Scatter(access(parts)?, indexing(parts)?),
        "slice" => {
            Op::Vector(VectorOp::Slice { first: parts.next()?.parse().ok()?, step: parts.next()?.parse().ok()? })
        }
        "prefetch" => Op::Prefetch,
        "opaque" => Op::Opaque,
        "pin" => Op::Pin(parts.next().map(str::parse).transpose().ok()?),
        "flush_denormals" => Op::FlushDenormals(true),
        "keep_denormals" => Op::FlushDenormals(false),
        name => BinaryOp::from_name(name)
            .map(|op| Op::Binary(op, NoWrap { signed: flag(parts, "nsw"), unsigned: flag(parts, "nuw") }))
            .or_else(|| UnaryOp::from_name(name).map(Op::Unary))
            .or_else(|| VectorOp::PLAIN.into_iter().find(|op| op.name() == name).map(Op::Vector))
            .or_else(|| Predicate::from_name(name).map(Op::Compare))
            .or_else(|| Conversion::from_name(name).map(Op::Convert))?,
    };
    parts.next().is_none().then_some(op)
}

struct Parser {
    module: Module,
    body: Option<Body>,
}

impl Parser {
    fn line(&mut self, mut words: Words) -> Option<()> {
        let whole = words;
        let Some(first) = words.next() else { return Some(()) };
        match first {
            "module" => self.module.pointer_bytes = words.number().filter(|bytes| matches!(bytes, 4 | 8))?,
            "file" => self.module.files.push(words.json()?),
            "global" => self.global(&mut words)?,
            "function" => self.function(&mut words)?,
            "kernel" => {
                let function = FuncId(numbered('f', words.next()?)?);
                let (params, info) = words.json()?;
                self.module.kernels.push(Kernel { function, params, info });
            }
            "slot" => self.body.as_mut()?.slot(&mut words)?,
            _ => {
                words = whole;
                self.body.as_mut()?.line(&mut words)?;
            }
        }
        words.is_empty().then_some(())
    }

    fn global(&mut self, words: &mut Words) -> Option<()> {
        words.position('g', self.module.globals.len())?;
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        self.module.globals.push(Global {
            name: words.json()?,
            linkage: named(&LINKAGES, words.next()?)?,
            space: named(&SPACES, words.next()?)?,
            size: words.number()?,
            align: words.number()?,
            bytes: (words.next()?.strip_prefix('#')?.as_bytes().chunks(2))
                .map(|pair| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8))
                .collect::<Option<_>>()?,
            relocations: words.map(relocation).collect::<Option<_>>()?,
        });
        Some(())
    }

    fn function(&mut self, words: &mut Words) -> Option<()> {
        self.end_function()?;
        words.position('f', self.module.functions.len())?;
        let name: String = words.json()?;
        let (linkage, inlining) = (named(&LINKAGES, words.next()?)?, named(&INLININGS, words.next()?)?);
        let mut function = Function::declare(name, linkage, words.types()?, words.types()?);
        function.inlining = inlining;
        function.location = words.accept(location).unwrap_or_default();
        self.body = Some(Body { location: function.location, function, ..Body::default() });
        Some(())
    }

    fn end_function(&mut self) -> Option<()> {
        if let Some(body) = self.body.take() {
            (body.undefined == 0 && body.open_block.is_none()).then_some(())?;
            self.module.functions.push(body.function);
        }
        Some(())
    }
}

/// The function being read. Its values and blocks come into being at their first mention.
#[derive(Default)]
struct Body {
    function: Function,
    /// By name, with whether the definition has been read.
    values: FxHashMap<u32, (Value, bool)>,
    blocks: FxHashMap<u32, (Block, bool)>,
    undefined: usize,
    open_block: Option<Block>,
    location: Location,
}

impl Body {
    fn slot(&mut self, words: &mut Words) -> Option<()> {
        words.position('s', self.function.slots.len())?;
        let (size, align) = (words.number()?, words.number()?);
        let variable = if words.is_empty() { None } else { Some(words.json()?) };
        self.function.slots.push(SlotData { size, align, variable });
        Some(())
    }

    fn line(&mut self, words: &mut Words) -> Option<()> {
        let Some(block) = self.open_block else { return self.block_header(words) };
        if let Some(terminator) = self.terminator(words)? {
            self.function.blocks[block].terminator = terminator;
            self.function.blocks[block].location = self.location(words);
            self.open_block = None;
            return Some(());
        }
        let inst = Inst::new(self.function.insts.len());
        let results: Values = self.definitions(words, Def::Inst(inst))?;
        if !results.is_empty() {
            words.expect("=")?;
        }
        let (op, args) = (operation(words.next()?)?, self.operands(words));
        let location = self.location(words);
        self.function.insts.push(Instruction { op, args, results, location });
        self.function.blocks[block].insts.push(inst);
        Some(())
    }

    fn block_header(&mut self, words: &mut Words) -> Option<()> {
        let (block, defined) = self.block(numbered('b', words.next()?)?);
        let block = *block;
        (!std::mem::replace(defined, true)).then_some(())?;
        self.undefined -= 1;
        self.function.blocks[block].params = self.definitions(words, Def::Param(block))?;
        self.function.blocks[block].unroll = words.accept(|word| word.strip_prefix("unroll=")?.parse().ok());
        self.function.blocks[block].is_cold = words.expect("cold").is_some();
        self.open_block = Some(block);
        Some(())
    }

    /// The inner `None` is a line of another kind.
    fn terminator(&mut self, words: &mut Words) -> Option<Option<Terminator>> {
        let mut rest = *words;
        let terminator = match rest.next()? {
            "jump" => Terminator::Jump(self.edge(&mut rest)?),
            "branch" => Terminator::Branch(self.operand(rest.next()?)?, [self.edge(&mut rest)?, self.edge(&mut rest)?]),
            "switch" => {
                let (value, mut cases, mut edges) = (self.operand(rest.next()?)?, Vec::new(), Vec::new());
                while let Some(case) = rest.accept(|word| hexadecimal(word.strip_prefix('=')?)) {
                    cases.push(case);
                    edges.push(self.edge(&mut rest)?);
                }
                edges.push(self.edge(&mut rest)?);
                Terminator::Switch { value, cases, edges }
            }
            "return" => Terminator::Return(self.operands(&mut rest)),
            "unreachable" => Terminator::Unreachable,
            _ => return Some(None),
        };
        *words = rest;
        Some(Some(terminator))
    }

    fn edge(&mut self, words: &mut Words) -> Option<Edge> {
        let mut edge = Edge::from(self.block(numbered('b', words.next()?)?).0);
        if words.expect("(").is_some() {
            edge.args = self.operands(words);
            words.expect(")")?;
        }
        Some(edge)
    }

    fn location(&mut self, words: &mut Words) -> Location {
        self.location = words.accept(location).unwrap_or(self.location);
        self.location
    }

    fn definitions<C: FromIterator<Value>>(&mut self, words: &mut Words, def: Def) -> Option<C> {
        let define = |(name, ty)| {
            let (value, defined) = self.value(name);
            let value = *value;
            (!std::mem::replace(defined, true)).then_some(())?;
            self.undefined -= 1;
            self.function.values[value] = ValueData { ty, def };
            Some(value)
        };
        std::iter::from_fn(|| words.accept(definition)).map(define).collect()
    }

    fn operands<C: FromIterator<Value>>(&mut self, words: &mut Words) -> C {
        std::iter::from_fn(|| words.accept(|word| self.operand(word))).collect()
    }

    fn operand(&mut self, word: &str) -> Option<Value> {
        let (ty, def) = match word.as_bytes().first()? {
            b'v' => return Some(self.value(numbered('v', word)?).0),
            b's' => (Type::Ptr, Def::Slot(Slot(numbered('s', word)?))),
            b'g' => (Type::Ptr, Def::Global(GlobalId(numbered('g', word)?))),
            _ => {
                let (ty, bits) = word.split_once(':')?;
                (Type::from_name(ty)?, Def::Const(hexadecimal(bits)?))
            }
        };
        Some(self.function.intern(ty, def))
    }

    fn value(&mut self, name: u32) -> &mut (Value, bool) {
        self.values.entry(name).or_insert_with(|| {
            self.undefined += 1;
            (self.function.values.push(ValueData { ty: Type::Bool, def: Def::Param(Function::ENTRY) }), false)
        })
    }

    fn block(&mut self, name: u32) -> &mut (Block, bool) {
        self.blocks.entry(name).or_insert_with(|| {
            self.undefined += 1;
            (self.function.add_block(), false)
        })
    }
}

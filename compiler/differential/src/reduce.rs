//! Shrinks a case while it still fails.

use crate::ast::*;

pub fn reduce(mut case: Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    type Edit = fn(&mut Vec<Stmt>, &mut usize) -> bool;
    for edit in [remove as Edit, remove, unwrap, simplify, remove, unwrap] {
        for function in (0..case.functions.len()).rev() {
            let mut position = 0;
            loop {
                let mut candidate = case.clone();
                if !edit(&mut candidate.functions[function].body, &mut { position }) {
                    break;
                }
                if still_fails(&candidate) { case = candidate } else { position += 1 }
            }
        }
    }
    case
}

/// Whether the countdown to the chosen edit has ended.
fn is_chosen(countdown: &mut usize) -> bool {
    countdown.checked_sub(1).map(|left| *countdown = left).is_none()
}

fn inside(body: &mut [Stmt], countdown: &mut usize, edit: fn(&mut Vec<Stmt>, &mut usize) -> bool) -> bool {
    body.iter_mut().flat_map(|stmt| &mut stmt.bodies).any(|inner| edit(inner, countdown))
}

/// Drops a statement, the last first, since those before it may feed it.
fn remove(body: &mut Vec<Stmt>, countdown: &mut usize) -> bool {
    match (0..body.len()).rev().find(|_| is_chosen(countdown)) {
        Some(index) => body.drain(index..=index).count() > 0,
        None => inside(body, countdown, remove),
    }
}

/// Puts one of a statement's bodies in its place.
fn unwrap(body: &mut Vec<Stmt>, countdown: &mut usize) -> bool {
    let mut inner =
        body.iter().enumerate().flat_map(|(index, stmt)| stmt.bodies.iter().map(move |inner| (index, inner)));
    match inner
        .find(|(_, inner)| !inner.is_empty() && is_chosen(countdown))
        .map(|(index, inner)| (index, inner.clone()))
    {
        Some((index, inner)) => body.splice(index..=index, inner).count() > 0,
        None => inside(body, countdown, unwrap),
    }
}

/// Puts a constant or an operand in place of an expression.
fn simplify(body: &mut Vec<Stmt>, countdown: &mut usize) -> bool {
    for stmt in &mut *body {
        let places = stmt.places();
        if stmt.exprs.iter_mut().enumerate().any(|(index, expr)| simplify_expr(expr, index < places, countdown)) {
            return true;
        }
    }
    inside(body, countdown, simplify)
}

fn simplify_expr(expr: &mut Expr, is_place: bool, countdown: &mut usize) -> bool {
    if !is_place && !expr.args.is_empty() {
        let operands = expr.args.iter().filter(|arg| arg.ty == expr.ty).cloned();
        if let Some(simpler) = [Expr::constant(expr.ty, 1)].into_iter().chain(operands).find(|_| is_chosen(countdown)) {
            *expr = simpler;
            return true;
        }
    }
    let holds_place = is_place && matches!(expr.form, Form::Swizzle(_));
    expr.args.iter_mut().any(|arg| simplify_expr(arg, holds_place, countdown))
}

//! A vector whose free places are used again, so that a command costs no allocation.

use std::ops::{Index, IndexMut};

/// Above this many places, an empty slab gives its memory back.
const KEPT_PLACES: usize = 4096;

pub struct Slab<T> {
    places: Vec<Option<T>>,
    free: Vec<usize>,
}

impl<T> Default for Slab<T> {
    fn default() -> Self {
        Self { places: Vec::new(), free: Vec::new() }
    }
}

impl<T> Slab<T> {
    /// Where the next value will go.
    pub fn vacancy(&self) -> usize {
        self.free.last().copied().unwrap_or(self.places.len())
    }

    #[inline]
    pub fn insert(&mut self, value: T) -> usize {
        match self.free.pop() {
            Some(index) => {
                self.places[index] = Some(value);
                index
            }
            None => {
                self.places.push(Some(value));
                self.places.len() - 1
            }
        }
    }

    pub fn remove(&mut self, index: usize) {
        self.places[index] = None;
        self.free.push(index);
        if self.free.len() == self.places.len() && self.places.len() > KEPT_PLACES {
            *self = Self::default();
        }
    }

    pub fn get(&self, index: usize) -> Option<&T> {
        self.places.get(index)?.as_ref()
    }
}

impl<T> Index<usize> for Slab<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.places[index].as_ref().expect("the place is in use")
    }
}

impl<T> IndexMut<usize> for Slab<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.places[index].as_mut().expect("the place is in use")
    }
}

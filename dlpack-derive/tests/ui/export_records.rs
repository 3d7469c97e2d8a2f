use std::collections::HashMap;
use std::fmt;

use dlpack_core::{Blob, Tensor, View, export};

#[export(record)]
pub struct Private {
    secret: u8, // refused
}

#[export(record)]
pub struct Unnamed(pub u8); // refused

#[export(record)]
pub struct Tree {
    pub children: Vec<Tree>, // refused
}

#[export(record)]
pub struct Table {
    pub counts: HashMap<u8, u8>, // refused
}

#[export(record)]
pub struct WrongDefault {
    #[export(default = -1.5)] // refused
    pub size: usize,
}

#[export(record)]
pub struct Skipping {
    #[export(skip)] // refused
    pub size: usize,
}

#[export(record)] // refused
pub enum NoStruct {
    One,
}

#[export]
pub struct Index {
    pub counts: HashMap<u8, u8>, // refused
    pub tensor: Tensor, // refused
    #[export(skip)]
    pub fine: HashMap<u8, u8>,
}

#[export]
pub struct Meters(pub f32); // refused

#[export(record)]
pub struct Owning {
    pub index: Index,
}

#[export]
fn takes_an_owned_object(_all: Vec<Owning>) {} // refused

#[export(record)]
pub struct Lending<'a> {
    pub values: View<'a, f32>,
}

#[export]
fn returns_a_view() -> Option<Lending<'static>> { // refused
    None
}

#[export]
fn keeps_a_view(_lending: Lending<'static>) {} // refused

#[export(error)]
pub enum Silent { // refused
    One,
}

#[export(error)]
pub enum Opaque {
    Io(std::io::Error), // refused
}

impl fmt::Display for Opaque {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}

#[export]
impl Index {
    #[export(property)]
    pub fn at(&self, _position: u8) -> u8 { // refused
        0
    }

    #[export(len, property)] // refused
    pub fn both(&self) -> usize {
        0
    }

    #[export(len)] // refused
    fn private(&self) -> usize {
        0
    }
}

#[export]
impl Index {
    #[export(save)]
    pub fn alone(&self) -> Blob { // refused
        Blob::default()
    }
}

#[export]
impl Index {
    #[export(len)]
    pub fn count(&self) -> u32 { // refused
        0
    }

    #[export(save)]
    pub fn to_vec(&self) -> Vec<u8> { // refused
        Vec::new()
    }

    #[export(load)]
    pub fn from_slice(_bytes: &[u8]) -> Self { // refused
        unimplemented!()
    }
}

fn main() {}

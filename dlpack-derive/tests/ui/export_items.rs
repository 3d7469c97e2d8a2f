use dlpack_core::export;

#[export] // refused
static LIMIT: u8 = 1;

#[export]
const LIMITS: [u8; 2] = [1, 2]; // refused

#[export(name = "two words")] // refused
fn renamed() {}

#[export]
struct Generic<T>(T); // refused

#[export]
struct Borrowing<'a>(&'a u8); // refused

#[export]
enum Shape {
    Point,
    Circle(f32), // refused
}

#[export]
enum Never {} // refused

#[export]
#[repr(i64)]
enum Wide {
    Small,
    Large = 1 << 40, // refused
}

#[export]
struct Index;

#[export]
impl Default for Index { // refused
    fn default() -> Self {
        Self
    }
}

#[export]
impl Index {
    pub fn consume(self) {} // refused

    pub async fn fetch(&self) {} // refused

    fn private_is_left_alone<T>(self, _: T) {}
}

impl Index {
    #[export]
    pub fn alone(&self) {} // refused

    #[export]
    pub fn made() -> Self { // refused
        Self
    }
}

#[export]
impl<T> Generic<T> {} // refused

fn main() {}

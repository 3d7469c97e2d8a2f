//! Finds the nearest points with a k-d tree.

use std::fmt;

use dlpack_core::shape::Rank;
use dlpack_core::{Blob, Element, View, export};
use kdtree::{ErrorKind, KdTree, distance};

dlpack_core::library!();

/// How the distance between two points is measured.
#[export]
#[derive(Clone, Copy, PartialEq)]
pub enum Metric {
    /// In a straight line.
    Euclidean,
    /// Along the axes.
    Manhattan,
}

/// How an index is built.
#[export(record)]
pub struct Options {
    /// The most points in a leaf of the tree.
    #[export(default = 16)]
    pub leaf_size: usize,
    /// The distance that searches use.
    #[export(default = Metric::Euclidean)]
    pub metric: Metric,
}

/// The points that a search found, nearest first.
#[export(record)]
#[derive(Default)]
pub struct Found {
    /// Each point's position, in the order in which they were added.
    pub ids: Vec<i64>,
    pub distances: Vec<f64>,
    pub labels: Vec<String>,
}

/// Why an index refuses a call.
#[export(error)]
#[derive(Debug, thiserror::Error)]
pub enum KnnError {
    #[error("expected {expected} coordinates, got {got}")]
    Width { expected: usize, got: usize },
    #[error("expected a label for each of {points} points, got {labels}")]
    Labels { points: usize, labels: usize },
    /// A coordinate is not finite, or the leaf size is 0.
    #[error(transparent)]
    Tree(#[from] ErrorKind),
    #[error("the bytes are no saved index")]
    Damaged(#[from] postcard::Error),
    /// The filter has thrown. Its caller gets that exception in place of this one.
    #[error(transparent)]
    Filter(#[from] dlpack_core::Error),
}

type Answer = Result<bool, dlpack_core::Error>;
type Point = (Vec<f64>, String);

/// Points with labels.
#[export]
pub struct Index {
    /// The number of coordinates in a point.
    pub width: u16,
    options: Options,
    points: Vec<Point>,
    tree: KdTree<f64, usize, Vec<f64>>,
}

#[export]
impl Index {
    /// An empty index for points of `width` coordinates.
    pub fn new(width: u16, options: Option<Options>) -> Self {
        let (leaf_size, metric) = (16, Metric::Euclidean);
        let options = options.unwrap_or(Options { leaf_size, metric });
        Self {
            width,
            points: Vec::new(),
            tree: KdTree::with_capacity(width.into(), options.leaf_size),
            options,
        }
    }

    /// Adds each row as a point.
    #[export(T = [f32, f64])]
    pub fn add<T: Element + Into<f64>>(
        &mut self,
        points: View<T, Rank<2>>,
        labels: Vec<String>,
    ) -> Result<(), KnnError> {
        let [count, _] = points.extents();
        if count != labels.len() {
            let (points, labels) = (count, labels.len());
            return Err(KnnError::Labels { points, labels });
        }
        let rows = points
            .rows()
            .map(|row| row.iter().map(|&it| it.into()).collect());
        rows.zip(labels).try_for_each(|point| self.insert(point))
    }

    /// The points that are nearest to `query`.
    ///
    /// # Arguments
    ///
    /// * `k` - The most points to find.
    /// * `filter` - It gets each candidate's id and label, and says whether to keep it.
    #[export(default(k = 10))]
    pub fn search(
        &self,
        query: &[f64],
        k: usize,
        filter: Option<impl Fn(i64, &str) -> Answer>,
    ) -> Result<Found, KnnError> {
        self.check_width(query)?;
        let measure = |one: &[f64], other: &[f64]| match self.options.metric {
            Metric::Euclidean => distance::squared_euclidean(one, other).sqrt(),
            Metric::Manhattan => one.iter().zip(other).map(|(a, b)| (a - b).abs()).sum(),
        };
        let mut found = Found::default();
        for (distance, &id) in self.tree.iter_nearest(query, &measure)? {
            if found.ids.len() == k {
                break;
            }
            let label = &self.points[id].1;
            let answer = filter.as_ref().map(|keeps| keeps(id as i64, label));
            if answer.unwrap_or(Ok(true))? {
                found.ids.push(id as i64);
                found.distances.push(distance);
                found.labels.push(label.clone());
            }
        }
        Ok(found)
    }

    /// The number of points.
    #[export(len)]
    pub fn count(&self) -> usize {
        self.points.len()
    }

    /// The options and the points. The tree is built again when they are loaded.
    #[export(save)]
    pub fn to_bytes(&self) -> Result<Blob, KnnError> {
        let is_manhattan = self.options.metric == Metric::Manhattan;
        let saved = (
            self.width,
            self.options.leaf_size,
            is_manhattan,
            &self.points,
        );
        Ok(postcard::to_stdvec(&saved)?.into())
    }

    /// The index that gave these bytes.
    #[export(load)]
    pub fn from_bytes(bytes: Blob) -> Result<Self, KnnError> {
        let (width, leaf_size, is_manhattan, points): (_, _, _, Vec<Point>) =
            postcard::from_bytes(&bytes)?;
        let metric = if is_manhattan {
            Metric::Manhattan
        } else {
            Metric::Euclidean
        };
        let mut index = Self::new(width, Some(Options { leaf_size, metric }));
        points
            .into_iter()
            .try_for_each(|point| index.insert(point))?;
        Ok(index)
    }

    fn insert(&mut self, point: Point) -> Result<(), KnnError> {
        self.check_width(&point.0)?;
        self.tree.add(point.0.clone(), self.points.len())?;
        self.points.push(point);
        Ok(())
    }

    fn check_width(&self, point: &[f64]) -> Result<(), KnnError> {
        match (self.width.into(), point.len()) {
            (expected, got) if expected != got => Err(KnnError::Width { expected, got }),
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Index of {} points with {} coordinates",
            self.count(),
            self.width
        )
    }
}

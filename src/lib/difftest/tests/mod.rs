mod campaign;
mod formats;
mod generator;
mod planted;
mod reduce;

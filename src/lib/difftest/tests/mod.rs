mod campaign;
mod formats;
mod generator;

//! Tests that run the built tools as a user would.

//! How values are held in columns.

use rusqlite::{
    Result, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// A value as its JSON.
pub struct Json<T>(pub T);

/// A value whose JSON is a string, such as a digest or a role, as that bare string.
pub struct BareString<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Result<()> {
        serde_json::to_string(&self.0).expect("keys of stored values are strings").into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: Serialize> ToSql for BareString<T> {
    fn to_sql(&self, column: Assign) -> Result<()> {
        match serde_json::to_value(&self.0) {
            Ok(Value::String(word)) => word.into_sql(column),
            _ => unreachable!("a word's JSON is a string"),
        }
    }
}

impl<T: DeserializeOwned> FromSql for BareString<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map(Self).map_err(FromSqlError::other)
    }
}

/// An error for a row that this program would not have written.
pub fn damaged(problem: impl Into<String>) -> rusqlite::Error {
    FromSqlError::Other(problem.into().into()).into()
}

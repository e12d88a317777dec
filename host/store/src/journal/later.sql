-- Tables that a journal gains when it is opened for writing. One that is only read may lack them.

CREATE TABLE IF NOT EXISTS losses (role TEXT NOT NULL, usage TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS served (identity TEXT NOT NULL PRIMARY KEY, name TEXT NOT NULL);

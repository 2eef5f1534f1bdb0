-- The main tables for ClickHouse, over --publish s3://bucket/sorsa. Not run against ClickHouse.
-- It takes the columns from the files, and the credentials from the server's configuration.

CREATE TABLE tweets ENGINE = S3('s3://bucket/sorsa/tweets/*.parquet', 'Parquet');
CREATE TABLE users ENGINE = S3('s3://bucket/sorsa/users/*.parquet', 'Parquet');
CREATE TABLE follows ENGINE = S3('s3://bucket/sorsa/follows/*.parquet', 'Parquet');

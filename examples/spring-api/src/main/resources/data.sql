INSERT INTO members (email, password_hash) VALUES
  ('lender@example.org', HASH('SHA-256', STRINGTOUTF8('lender-password'))),
  ('borrower@example.org', HASH('SHA-256', STRINGTOUTF8('borrower-password')));
INSERT INTO books (id, title, format) VALUES
  (1, 'Middlemarch', 'HARDBACK'), (2, 'Moby-Dick', 'PAPERBACK'), (3, 'Persuasion', 'EBOOK');
INSERT INTO reviews (book_id, stars, comment) VALUES (1, 5, 'Worth its length');

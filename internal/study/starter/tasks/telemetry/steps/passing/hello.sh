echo 'hello'

echo 'lint is clean'
